package management

import (
	"context"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"sync/atomic"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"earmark.dev/earmark/internal/testenv"
)

// Fault is what is wrong with the way to a cluster.
type Fault int32

// The faults.
const (
	NoFault Fault = iota
	// StaleWatches drops whatever watches would have told, and lets other requests through.
	StaleWatches
	// Unavailable answers new requests as a load balancer with nothing behind it does. Watches go on.
	Unavailable
	// Cut is Unavailable, and watches hang for good.
	Cut
	// Silent answers nothing.
	Silent
)

// Proxy is a way to a cluster that a test can break. Its Identity has only a Kubeconfig.
type Proxy struct {
	testenv.Identity
	fault    atomic.Int32
	refusals atomic.Int64
}

// NewProxy serves on loopback until the test ends.
func NewProxy(t testenv.TB, cluster testenv.Identity) *Proxy {
	t.Helper()
	target, err := url.Parse(cluster.Config.Host)
	testenv.Must(t, err)
	p, forward := &Proxy{}, httputil.NewSingleHostReverseProxy(target)
	forward.ErrorLog = log.New(io.Discard, "", 0)
	forward.Transport, err = rest.TransportFor(cluster.Config)
	testenv.Must(t, err)
	forward.ModifyResponse = func(r *http.Response) error {
		if r.Request.URL.Query().Has("watch") {
			r.Body = &stallingBody{r.Body, r.Request.Context(), p}
		}
		return nil
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch Fault(p.fault.Load()) {
		case Unavailable, Cut:
			http.NotFound(w, r)
			p.refusals.Add(1)
		case Silent:
			_, _ = io.Copy(io.Discard, r.Body) // Until the body is read, the server does not notice that the client has gone.
			<-r.Context().Done()
		default:
			forward.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(func() { _ = server.Config.Close() })
	p.Kubeconfig = filepath.Join(t.TempDir(), "kubeconfig")
	testenv.Must(t, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{"proxy": {Server: server.URL}},
		Contexts: map[string]*clientcmdapi.Context{"proxy": {Cluster: "proxy"}}, CurrentContext: "proxy",
	}, p.Kubeconfig))
	return p
}

// Set changes the fault.
func (p *Proxy) Set(f Fault) { p.fault.Store(int32(f)) }

// Refusals counts the requests that were answered as Unavailable.
func (p *Proxy) Refusals() int64 { return p.refusals.Load() }

type stallingBody struct {
	io.ReadCloser
	request context.Context
	proxy   *Proxy
}

func (b *stallingBody) Read(buffer []byte) (int, error) {
	n, err := b.ReadCloser.Read(buffer)
	if f := Fault(b.proxy.fault.Load()); f != NoFault && f != Unavailable {
		<-b.request.Done()
		return 0, io.EOF
	}
	return n, err
}
