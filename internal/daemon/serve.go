package daemon

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"k8s.io/klog/v2"

	"earmark.dev/earmark/internal/version"
)

// Endpoints is what a program serves on its port.
type Endpoints struct {
	Metrics prometheus.Gatherer
	// Healthy fails when a restart would help. Ready fails while the program's output is not current. Nil passes.
	Healthy, Ready func() error
	// Extra maps more paths to their handlers.
	Extra map[string]http.Handler
}

// NewRegistry returns a registry with the Go and process metrics, and a gauge of that name for the version.
func NewRegistry(buildInfo string) *prometheus.Registry {
	info := prometheus.NewGauge(prometheus.GaugeOpts{
		Name: buildInfo, Help: "Always 1, with the running version as a label.",
		ConstLabels: prometheus.Labels{"version": version.String()},
	})
	info.Set(1)
	registry := prometheus.NewRegistry()
	registry.MustRegister(info, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return registry
}

// Serve opens the port, and answers in the background until ctx ends.
func (f *Flags) Serve(ctx context.Context, e Endpoints) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(f.BindAddress, strconv.Itoa(f.Port)))
	if err != nil {
		return fmt.Errorf("-port %d: %w", f.Port, err)
	}
	mux := http.NewServeMux()
	mux.Handle("/metrics", promhttp.HandlerFor(e.Metrics, promhttp.HandlerOpts{}))
	mux.Handle("/healthz", check(e.Healthy))
	mux.Handle("/readyz", check(e.Ready))
	for path, handler := range e.Extra {
		mux.Handle(path, handler)
	}
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			klog.FromContext(ctx).Error(err, "The metrics and health server stopped")
		}
	}()
	return nil
}

func check(test func() error) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if test != nil {
			if err := test(); err != nil {
				http.Error(w, err.Error(), http.StatusServiceUnavailable)
				return
			}
		}
		fmt.Fprintln(w, "ok")
	}
}
