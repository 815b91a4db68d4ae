package kubelet

import (
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/client-go/util/cert"
)

func write(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// configzServer answers with the policy "restricted".
type configzServer struct {
	Configz
	certificate []byte
	status      atomic.Int32
	requests    atomic.Int32
}

// serveConfigz makes its certificate as a kubelet does.
func serveConfigz(t *testing.T, name string, life time.Duration) *configzServer {
	t.Helper()
	certificate, key, err := cert.GenerateSelfSignedCertKeyWithOptions(cert.SelfSignedCertKeyOptions{Host: name, MaxAge: life})
	if err != nil {
		t.Fatal(err)
	}
	pair, err := tls.X509KeyPair(certificate, key)
	if err != nil {
		t.Fatal(err)
	}
	s := &configzServer{certificate: certificate}
	s.status.Store(http.StatusOK)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.requests.Add(1)
		if got := r.Header.Get("Authorization"); got != "Bearer test-token" {
			t.Errorf("got the authorization %q", got)
		}
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(int(s.status.Load()))
		fmt.Fprint(w, `{"kubeletconfig":{"maxPods":110,"topologyManagerPolicy":"restricted","topologyManagerScope":"pod"}}`)
	}))
	server.TLS = &tls.Config{Certificates: []tls.Certificate{pair}}
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	s.Configz = Configz{URL: server.URL + "/configz", TokenFile: write(t, "test-token\n"), CertificateFile: write(t, string(certificate))}
	return s
}

func TestTheTokenGoesOnlyToAVerifiedKubelet(t *testing.T) {
	other := serveConfigz(t, "127.0.0.1", 0)
	for _, test := range []struct {
		name, host string
		life       time.Duration
		change     func(*configzServer)
		trusted    bool
	}{
		{"self-signed, as with kubeadm", "worker", 0, func(*configzServer) {}, true},
		{"self-signed and expired", "worker", time.Minute, func(*configzServer) {}, true},
		{"signed by the authority", "127.0.0.1", 0, func(s *configzServer) { s.Authorities, s.CertificateFile = s.certificate, "" }, true},
		{"signed for another host", "worker", 0, func(s *configzServer) { s.Authorities, s.CertificateFile = s.certificate, "" }, false},
		{"signed by another authority", "127.0.0.1", 0, func(s *configzServer) { s.Authorities, s.CertificateFile = other.certificate, other.CertificateFile }, false},
		{"nothing to check against", "127.0.0.1", 0, func(s *configzServer) { s.CertificateFile = "" }, false},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := serveConfigz(t, test.host, test.life)
			test.change(s)
			policy, err := s.read(t.Context())
			if test.trusted && (err != nil || policy != Policy{"restricted", "pod"}) {
				t.Errorf("got %v, %v", policy, err)
			}
			if !test.trusted && (err == nil || s.requests.Load() != 0) {
				t.Errorf("got %v after %d requests", err, s.requests.Load())
			}
		})
	}
}

func TestARedirectIsNotFollowed(t *testing.T) {
	s := serveConfigz(t, "worker", 0)
	s.status.Store(http.StatusFound)
	if _, err := s.read(t.Context()); err == nil || s.requests.Load() != 1 {
		t.Errorf("got %v after %d requests", err, s.requests.Load())
	}
}

func TestPolicyReader(t *testing.T) {
	s := serveConfigz(t, "worker", 0)
	reader := &PolicyReader{Configz: &s.Configz, File: write(t, "topologyManagerPolicy: best-effort\n")}
	now := time.Now()
	for _, step := range []struct {
		what       string
		status     int32
		connection uint64
		wait       time.Duration
		policy     string
		requests   int32
	}{
		{"the file stands in at first", 503, 1, 0, "best-effort", 1},
		{"a failure is not retried at once", 200, 1, 0, "best-effort", 0},
		{"the kubelet's word wins", 200, 1, time.Second, "restricted", 1},
		{"the same kubelet is not asked again", 200, 1, 48 * time.Hour, "restricted", 0},
		{"a passing failure keeps the kubelet's last word", 503, 2, 0, "restricted", 1},
		{"a refusal leaves the file", 403, 2, time.Second, "best-effort", 1},
		{"a refusal is final", 200, 2, 48 * time.Hour, "best-effort", 0},
		{"a restarted kubelet is asked", 200, 3, 0, "restricted", 1},
	} {
		s.status.Store(step.status)
		now = now.Add(step.wait)
		policy, err := reader.Policy(t.Context(), step.connection, now)
		if requests := s.requests.Swap(0); err != nil || policy.Name != step.policy || requests != step.requests {
			t.Errorf("%s: got %v, %v after %d requests", step.what, policy, err, requests)
		}
	}
}

func TestPolicyFile(t *testing.T) {
	for text, want := range map[string]string{
		"kind: KubeletConfiguration\nmaxPods: 10\n":                                "{none container}",
		"\ufefftopologyManagerPolicy: restricted\r\ntopologyManagerScope: pod\r\n": "{restricted pod}",
		`{"kind": "KubeletConfiguration", "topologyManagerPolicy": "best-effort"}`: "{best-effort container}",
		"topologyManagerScope: Pod\n":                                              `file:1: topologyManagerScope: want container or pod, got "Pod"`,
		"apiVersion: v1\nkind: Config\n":                                           `kind: want KubeletConfiguration, got "Config"`,
		"kind: KubeletConfiguration\ntopologyManagerPolicy: [restricted]\n":        "file:2: topologyManagerPolicy",
		"": "file is empty",
	} {
		policy, err := (&PolicyReader{File: write(t, text)}).Policy(t.Context(), 1, time.Now())
		if got := fmt.Sprint(policy, err); !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}
