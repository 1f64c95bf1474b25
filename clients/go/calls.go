package ragmeter

import (
	"context"
	"io"
	"iter"
	"math/rand/v2"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"
)

const (
	// once is the patience of a call that is not safe to repeat.
	once         = time.Duration(0)
	firstDelay   = 50 * time.Millisecond
	longestDelay = time.Second
)

// A retrier paces the attempts that follow a lost connection.
type retrier struct {
	client   *Client
	patience time.Duration
	giveUpAt time.Time
	delay    time.Duration
}

// after waits for the next attempt, or returns the error to give up with.
func (r *retrier) after(ctx context.Context, failure *Error) error {
	if r.giveUpAt.IsZero() {
		r.giveUpAt, r.delay = time.Now().Add(r.patience), firstDelay
	}
	closed := r.client.conn.GetState() == connectivity.Shutdown
	if closed || !failure.mayPass() || !time.Now().Before(r.giveUpAt) {
		return failure
	}
	delay := r.delay/2 + rand.N(r.delay/2)
	r.delay = min(2*r.delay, longestDelay)
	if !sleep(ctx, delay) {
		ended := contextFailure(ctx)
		if ended.Code != failure.Code {
			ended.Message += ": " + failure.Message
		}
		return ended
	}
	return nil
}

// sleep reports whether it slept to the end.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

func withDefaultTimeout(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	if _, has := ctx.Deadline(); has {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, timeout)
}

func call[Request proto.Message, Response any](
	ctx context.Context,
	c *Client,
	method func(context.Context, Request, ...grpc.CallOption) (*Response, error),
	request Request,
	patience time.Duration,
) (*Response, error) {
	// gRPC would report text that is not UTF-8 just as it reports a broken connection.
	if _, err := proto.Marshal(request); err != nil {
		return nil, unsendable("the request", err)
	}
	for retry := (retrier{client: c, patience: patience}); ; {
		var trailer metadata.MD
		attempt, cancel := withDefaultTimeout(ctx, c.timeout)
		response, err := method(attempt, request, grpc.Trailer(&trailer))
		cancel()
		if err == nil {
			return response, nil
		}
		if err := retry.after(ctx, c.failure(err, trailer)); err != nil {
			return nil, err
		}
	}
}

// receive reads one stream. It returns nil when the stream has ended or deliver wants no more.
func receive[Request proto.Message, Response any](
	ctx context.Context,
	c *Client,
	open func(context.Context, Request, ...grpc.CallOption) (grpc.ServerStreamingClient[Response], error),
	request Request,
	deliver func(*Response) bool,
) *Error {
	if _, err := proto.Marshal(request); err != nil {
		return unsendable("the request", err)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := open(ctx, request)
	if err != nil {
		return c.failure(err, nil)
	}
	for {
		response, err := stream.Recv()
		switch {
		case err == io.EOF:
			return nil
		case err != nil:
			return c.failure(err, stream.Trailer())
		case !deliver(response):
			return nil
		}
	}
}

func pages[T any](fetch func(token string) ([]*T, string, error)) iter.Seq2[*T, error] {
	return func(yield func(*T, error) bool) {
		for token, more := "", true; more; {
			items, next, err := fetch(token)
			if err != nil {
				yield(nil, err)
				return
			}
			for _, item := range items {
				if !yield(item, nil) {
					return
				}
			}
			token, more = next, next != ""
		}
	}
}
