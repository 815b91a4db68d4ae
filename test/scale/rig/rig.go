// Package rig is what the benchmark and the chaos run share: simulated nodes that publish through
// the agent's real code, and a view of every version of every Node, straight from etcd.
package rig

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"earmark.dev/earmark/internal/agent/publish"
	"earmark.dev/earmark/internal/report"
	"earmark.dev/earmark/internal/testenv"
)

// Each calls do for 0 to count-1, so many at a time. It ends the test if any call fails it.
func Each(t testenv.TB, count, atOnce int, do func(i int)) {
	t.Helper()
	var next atomic.Int64
	var workers sync.WaitGroup
	for range atOnce {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < count && !t.Failed(); i = int(next.Add(1)) - 1 {
				do(i)
			}
		})
	}
	workers.Wait()
	if t.Failed() {
		t.Fatalf("stopped after a failure")
	}
}

// Agent is the agent's publisher, with its watch, in this process.
type Agent struct {
	*publish.Publisher
	// Stop ends it at once, whatever request it is making.
	Stop func()
}

// StartAgent publishes r for a node until Stop, or the end of the test.
func StartAgent(t testenv.TB, config *rest.Config, options publish.Options, r report.Report) *Agent {
	t.Helper()
	client, err := publish.NewClient(config, nil)
	testenv.Must(t, err)
	options.Namespace = testenv.Namespace
	ctx, cancel := context.WithCancel(klog.NewContext(context.Background(), logr.Discard()))
	var running sync.WaitGroup
	a := &Agent{Publisher: publish.New(client, options), Stop: func() { cancel(); running.Wait() }}
	a.Set(r)
	running.Go(func() { a.Run(ctx) })
	t.Cleanup(a.Stop)
	return a
}
