package ragmeter_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"google.golang.org/grpc/codes"

	ragmeter "github.com/ragmeter/ragmeter/clients/go"
)

func writePEM(t *testing.T, kind string, content []byte) string {
	path := filepath.Join(t.TempDir(), "file.pem")
	check(os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: content}), 0o600))
	return path
}

func TestTLS(t *testing.T) {
	t.Parallel()
	// Only for its certificate, which names 127.0.0.1.
	lender := httptest.NewTLSServer(nil)
	lender.Close()
	key := must(x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey))
	s := startServer(t,
		"RAGMETER_TLS__CERTIFICATE="+writePEM(t, "CERTIFICATE", lender.Certificate().Raw),
		"RAGMETER_TLS__PRIVATE_KEY="+writePEM(t, "PRIVATE KEY", key),
	)
	roots := x509.NewCertPool()
	roots.AddCert(lender.Certificate())

	trusting := s.client(ragmeter.WithTLS(&tls.Config{RootCAs: roots}))
	equal(t, must(trusting.Upload(ctx, numberedDataset(3))).GetQuestions(), 3)
	for _, option := range []ragmeter.Option{ragmeter.WithTLS(nil), ragmeter.WithPlaintext()} {
		client := s.client(option, ragmeter.WithRetryFor(0))
		refused(t, errorOf(client.Dataset(ctx, "default")), codes.Unavailable, "")
	}
}
