package chaos

import (
	"bytes"
	"context"
	"encoding/json"
	"encoding/pem"
	"errors"
	"io"
	"log"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"earmark.dev/earmark/internal/testenv"
)

var errCut = errors.New("cut by the proxy")

// largeKinds are those whose lists are long enough to fail half way.
func largeKinds() []string { return []string{"nodes", "nodefeatures", "featuresets"} }

// budget is a number of requests that are still to be spoilt.
type budget struct{ left, spent atomic.Int64 }

func (b *budget) take() bool {
	left := b.left.Load()
	if left <= 0 || !b.left.CompareAndSwap(left, left-1) {
		return false
	}
	b.spent.Add(1)
	return true
}

// proxy stands between programs and the API server, on loopback. Each program keeps its own token.
type proxy struct {
	server  *httptest.Server
	forward *httputil.ReverseProxy
	// noStreaming refuses streaming lists, as an API server without them does.
	noStreaming atomic.Bool
	// closed refuses everything, as a load balancer does until its server is ready.
	closed atomic.Bool
	// Each of these spoils a paged list, a streaming list, or the answer to a write that went through.
	pagedLists, streamingLists, writes budget

	mu      sync.Mutex
	watches map[*http.Request]context.CancelFunc
	// expired has the kinds whose next watch is too old, and lagging the time until which a kind's events are held up.
	expired map[string]bool
	lagging map[string]time.Time
}

func newProxy(t *testing.T, c *testenv.Cluster) *proxy {
	target, err := url.Parse(c.Config.Host)
	testenv.Must(t, err)
	p := &proxy{forward: httputil.NewSingleHostReverseProxy(target), watches: map[*http.Request]context.CancelFunc{}, expired: map[string]bool{}, lagging: map[string]time.Time{}}
	p.forward.Transport, err = rest.TransportFor(rest.AnonymousClientConfig(c.Config))
	testenv.Must(t, err)
	p.forward.ModifyResponse, p.forward.FlushInterval, p.forward.ErrorLog = p.spoil, -1, log.New(io.Discard, "", 0)
	p.server = httptest.NewUnstartedServer(p)
	p.server.EnableHTTP2, p.server.Config.ErrorLog = true, p.forward.ErrorLog
	p.server.StartTLS()
	t.Cleanup(func() { _ = p.server.Config.Close() })
	return p
}

// config leads through the proxy with an identity's token.
func (p *proxy) config(identity testenv.Identity) *rest.Config {
	config := rest.CopyConfig(identity.Config)
	config.Host, config.CAData = p.server.URL, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: p.server.Certificate().Raw})
	return config
}

func (p *proxy) kubeconfig(t *testing.T, identity testenv.Identity) string {
	config, file := p.config(identity), filepath.Join(t.TempDir(), "kubeconfig")
	testenv.Must(t, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:  map[string]*clientcmdapi.Cluster{"proxy": {Server: config.Host, CertificateAuthorityData: config.CAData}},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{"proxy": {Token: config.BearerToken}},
		Contexts:  map[string]*clientcmdapi.Context{"proxy": {Cluster: "proxy", AuthInfo: "proxy"}}, CurrentContext: "proxy",
	}, file))
	return file
}

func kindOf(r *http.Request) string { return path.Base(r.URL.Path) }

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	refuse := func(code int32, reason metav1.StatusReason) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(int(code))
		_ = json.NewEncoder(w).Encode(metav1.Status{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}, Status: metav1.StatusFailure, Code: code, Reason: reason})
	}
	query := r.URL.Query()
	switch {
	case p.closed.Load():
		refuse(http.StatusServiceUnavailable, metav1.StatusReasonServiceUnavailable)
	case query.Has("sendInitialEvents") && p.noStreaming.Load():
		refuse(http.StatusUnprocessableEntity, metav1.StatusReasonInvalid)
	case query.Has("continue") && rand.N(2) == 0 && p.pagedLists.take():
		refuse(http.StatusGone, metav1.StatusReasonExpired)
	case !query.Has("watch"):
		p.forward.ServeHTTP(w, r)
	case !query.Has("sendInitialEvents") && p.takeExpiry(kindOf(r)):
		refuse(http.StatusGone, metav1.StatusReasonExpired)
	default:
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		p.locked(func() { p.watches[r] = cancel })
		defer p.locked(func() { delete(p.watches, r) })
		p.forward.ServeHTTP(w, r.WithContext(ctx))
	}
}

func (p *proxy) locked(do func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	do()
}

func (p *proxy) takeExpiry(kind string) (expired bool) {
	p.locked(func() { expired, p.expired[kind] = p.expired[kind], false })
	return expired
}

type body struct {
	io.Reader
	io.Closer
}

func (p *proxy) spoil(answer *http.Response) error {
	r, whole := answer.Request, answer.Body
	query, large := r.URL.Query(), slices.Contains(largeKinds(), kindOf(r))
	switch {
	case answer.StatusCode >= http.StatusMultipleChoices:
	case r.Method != http.MethodGet:
		if path.Base(path.Dir(r.URL.Path)) != "leases" && p.writes.take() {
			return errCut
		}
	case query.Has("sendInitialEvents") && large && p.streamingLists.take():
		answer.Body = body{io.LimitReader(whole, rand.Int64N(200_000)), whole}
	case query.Has("watch"):
		answer.Body = body{laggingReader{whole, p, kindOf(r)}, whole}
	case (large || kindOf(r) == "nodefeaturerules") && rand.N(2) == 0 && p.pagedLists.take():
		text, err := io.ReadAll(whole)
		answer.Body = body{io.MultiReader(bytes.NewReader(text[:len(text)/2]), iotest.ErrReader(errCut)), whole}
		return err
	}
	return nil
}

type laggingReader struct {
	io.Reader
	proxy *proxy
	kind  string
}

func (l laggingReader) Read(buffer []byte) (int, error) {
	n, err := l.Reader.Read(buffer)
	var until time.Time
	l.proxy.locked(func() { until = l.proxy.lagging[l.kind] })
	time.Sleep(time.Until(until))
	return n, err
}

// breakWatches cuts at most so many watches on a kind, or with "" on any.
func (p *proxy) breakWatches(kind string, most int) {
	p.locked(func() {
		for r, cancel := range p.watches {
			if most > 0 && (kind == "" || kindOf(r) == kind) {
				cancel()
				most--
			}
		}
	})
}

// expire makes a watcher of that kind list it again.
func (p *proxy) expire(kind string) {
	p.locked(func() { p.expired[kind] = true })
	p.breakWatches(kind, 1)
}

func (p *proxy) lag(kind string, by time.Duration) {
	p.locked(func() { p.lagging[kind] = time.Now().Add(by) })
}
