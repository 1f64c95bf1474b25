package ragmeter

import (
	"strings"
	"testing"
)

func TestTLSIsOnBeyondThisMachine(t *testing.T) {
	for address, want := range map[string]string{
		"127.0.0.1:1":               "insecure",
		"localhost:1":               "insecure",
		"[::1]:1":                   "insecure",
		"unix:/run/ragmeter":        "insecure",
		"192.0.2.1:1":               "tls",
		"ragmeter.example":          "tls",
		"localhost.example:1":       "tls",
		"127.0.0.1.example:1":       "tls",
		"dns://127.0.0.1:53/host:1": "tls",
	} {
		s := defaultSettings()
		if got := s.transportFor(address).Info().SecurityProtocol; got != want {
			t.Errorf("%s: got %s, want %s", address, got, want)
		}
		WithPlaintext()(&s)
		if got := s.transportFor(address).Info().SecurityProtocol; got != "insecure" {
			t.Errorf("%s: got %s in spite of WithPlaintext", address, got)
		}
	}
}

func TestBadSettingsAreRefused(t *testing.T) {
	if _, err := NewClient("http://127.0.0.1:1"); err == nil {
		t.Error("a URL was accepted")
	}
	if _, err := NewClient("127.0.0.1:1", WithAPIKey("sec\nret")); err == nil || strings.Contains(err.Error(), "sec") {
		t.Errorf("got %v, want an error without the key", err)
	}
}
