package ragmeter

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"os"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"
)

// An Option changes a default of [NewClient].
type Option func(*settings)

type settings struct {
	key           *apiKey
	transport     credentials.TransportCredentials
	timeout       time.Duration
	uploadTimeout time.Duration
	retryFor      time.Duration
	reconnectFor  time.Duration
	dialOptions   []grpc.DialOption
}

func defaultSettings() settings {
	return settings{
		key:           newAPIKey(os.Getenv("RAGMETER_API_KEY")),
		timeout:       5 * time.Minute,
		uploadTimeout: 6 * time.Hour,
		retryFor:      10 * time.Second,
		reconnectFor:  5 * time.Minute,
	}
}

// WithAPIKey sends this key in place of RAGMETER_API_KEY. An empty one sends none.
func WithAPIKey(key string) Option {
	return func(s *settings) { s.key = newAPIKey(key) }
}

// WithTLS encrypts the connection even on this machine. A nil config trusts the system's authorities.
func WithTLS(config *tls.Config) Option {
	return func(s *settings) { s.transport = credentials.NewTLS(config) }
}

// WithPlaintext turns TLS off, so that the key crosses the network in clear text.
func WithPlaintext() Option {
	return func(s *settings) { s.transport = insecure.NewCredentials() }
}

// WithTimeout limits each attempt of a call whose context has no deadline. The default is 5 minutes.
func WithTimeout(d time.Duration) Option {
	return func(s *settings) { s.timeout = d }
}

// WithUploadTimeout is [WithTimeout] for [Client.Upload] and [Client.Score]. The default is 6 hours.
func WithUploadTimeout(d time.Duration) Option {
	return func(s *settings) { s.uploadTimeout = d }
}

// WithRetryFor sets how long a safe call is repeated while the server cannot be reached.
// The default is 10 seconds.
func WithRetryFor(d time.Duration) Option {
	return func(s *settings) { s.retryFor = d }
}

// WithReconnectFor sets how long a wait or watch that is under way outlasts a lost server.
// The default is 5 minutes.
func WithReconnectFor(d time.Duration) Option {
	return func(s *settings) { s.reconnectFor = d }
}

// WithDialOptions adds gRPC options, such as interceptors, after the client's own.
func WithDialOptions(options ...grpc.DialOption) Option {
	return func(s *settings) { s.dialOptions = append(s.dialOptions, options...) }
}

func (s *settings) dial(address string) (*grpc.ClientConn, error) {
	if strings.HasPrefix(address, "http://") || strings.HasPrefix(address, "https://") {
		return nil, errors.New("the address is a URL; give HOST:PORT, such as 127.0.0.1:50051")
	}
	if strings.ContainsFunc(s.key.value, func(r rune) bool { return r < ' ' || r > '~' }) {
		return nil, errors.New("the API key holds characters that no key has")
	}
	options := []grpc.DialOption{
		grpc.WithTransportCredentials(s.transportFor(address)),
		grpc.WithPerRPCCredentials(s.key),
		// A proxy from the environment would be handed the key.
		grpc.WithNoProxy(),
		grpc.WithDisableServiceConfig(),
		// The server allows a ping every 10 seconds.
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 30 * time.Second, Timeout: 20 * time.Second}),
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: firstDelay, Multiplier: 1.6, Jitter: 0.2, MaxDelay: longestDelay},
			MinConnectTimeout: 20 * time.Second,
		}),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(128 << 20)),
	}
	return grpc.NewClient(address, append(options, s.dialOptions...)...)
}

func (s *settings) transportFor(address string) credentials.TransportCredentials {
	switch {
	case s.transport != nil:
		return s.transport
	case isLocal(address):
		return insecure.NewCredentials()
	default:
		return credentials.NewTLS(nil)
	}
}

func isLocal(address string) bool {
	host, _, _ := net.SplitHostPort(address)
	return strings.HasPrefix(address, "unix:") || host == "localhost" || net.ParseIP(host).IsLoopback()
}

// apiKey is held by pointer, so that printing a Client does not print the key.
type apiKey struct{ value string }

func newAPIKey(key string) *apiKey {
	return &apiKey{strings.TrimSpace(key)}
}

func (k *apiKey) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	if k.value == "" {
		return nil, nil
	}
	return map[string]string{"authorization": "Bearer " + k.value}, nil
}

func (*apiKey) RequireTransportSecurity() bool { return false }
