package controller

import (
	"context"
	"maps"
	"math"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/record"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"

	"earmark.dev/earmark/internal/cluster"
	"earmark.dev/earmark/internal/controller/gc"
	"earmark.dev/earmark/internal/controller/group"
	"earmark.dev/earmark/internal/controller/heal"
	"earmark.dev/earmark/internal/controller/node"
	"earmark.dev/earmark/internal/controller/rulestatus"
	"earmark.dev/earmark/internal/rule/cel"
)

// lead fills the caches and runs the controllers until ctx ends. The caches begin only now,
// so that none can be older than what the last leader wrote.
func (p *program) lead(ctx context.Context) error {
	var running sync.WaitGroup
	defer running.Wait()
	store := cluster.NewStore(p.policy)
	language := cel.New()
	watcher := cluster.NewWatcher(store, p.clients, language)
	p.watcher.Store(watcher)
	running.Go(func() { watcher.Run(ctx) })
	select {
	case <-ctx.Done():
		return nil
	case <-watcher.Synced():
	}
	klog.FromContext(ctx).Info("Leading", "version", p.policy.Version, "nodes", store.Fleet(), "ruleObjects", len(store.Rules().All))

	broadcaster := record.NewBroadcaster(record.WithContext(ctx))
	broadcaster.StartRecordingToSink(&corev1client.EventSinkImpl{Interface: p.clients.Core.Events("")})
	events := broadcaster.NewRecorder(runtime.NewScheme(), corev1.EventSource{Component: node.FieldManager})

	nodes := node.New(store, p.clients, events, p.metrics)
	p.nodes.Store(nodes)
	running.Go(func() { nodes.Run(ctx) })
	// A controller that only evaluates may run beside the real one, and must not speak for it. As in NFD, it still keeps groups.
	if !p.policy.Config.NoPublish {
		running.Go(func() { rulestatus.NewWriter(p.clients.Raw, events).Run(ctx, nodes.Tally) })
		running.Go(func() { heal.New(store, p.clients.Raw).Run(ctx) })
		running.Go(func() { p.publishSettings(ctx) })
		running.Go(func() { gc.New(p.gc, store, p.clients.Raw, clock.RealClock{}, p.registry).Run(ctx) })
	}
	if !p.policy.NoGroups {
		running.Go(func() { group.New(store, p.clients.Raw, events, clock.RealClock{}, p.registry).Run(ctx) })
	}
	<-ctx.Done()
	return nil
}

// publishSettings tries until the ConfigMap is right.
func (p *program) publishSettings(ctx context.Context) {
	backoff := wait.Backoff{Duration: 200 * time.Millisecond, Factor: 2, Cap: time.Minute, Steps: math.MaxInt32}
	_ = backoff.DelayFunc().Until(ctx, true, true, func(ctx context.Context) (bool, error) {
		err := p.writeSettings(ctx)
		if err != nil && ctx.Err() == nil {
			klog.FromContext(ctx).Error(err, "Cannot publish the effective configuration; will try again")
		}
		return err == nil, nil
	})
}

func (p *program) writeSettings(ctx context.Context) error {
	want, err := p.policy.ConfigMap()
	if err != nil {
		return err
	}
	client := p.clients.Core.ConfigMaps(want.Namespace)
	have, err := client.Get(ctx, want.Name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		_, err = client.Create(ctx, want, metav1.CreateOptions{})
	case err == nil && !maps.Equal(have.Data, want.Data):
		have.Data = want.Data
		_, err = client.Update(ctx, have, metav1.UpdateOptions{})
	}
	return err
}
