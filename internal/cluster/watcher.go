package cluster

import (
	"context"
	"errors"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/klog/v2"

	"earmark.dev/earmark/internal/mirror"
	"earmark.dev/earmark/internal/report"
	"earmark.dev/earmark/internal/rule"
)

// Watcher keeps a Store current. Every first list is a consistent one, so a new leader knows all that the last one knew.
type Watcher struct {
	store   *Store
	clients Clients
	lang    rule.Language

	running sync.WaitGroup
	// pending counts the first lists that are still to come.
	pending sync.WaitGroup
	synced  chan struct{}

	mu     sync.Mutex
	checks map[string]func() error
}

// NewWatcher returns a Watcher that has not started.
func NewWatcher(store *Store, clients Clients, lang rule.Language) *Watcher {
	return &Watcher{store: store, clients: clients, lang: lang, synced: make(chan struct{}), checks: map[string]func() error{}}
}

// Synced is closed once the store is whole. Nothing may be decided before.
func (w *Watcher) Synced() <-chan struct{} { return w.synced }

// Err says why the store may be out of date, or is nil.
func (w *Watcher) Err() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	var errs []error
	for _, check := range w.checks {
		errs = append(errs, check())
	}
	select {
	case <-w.synced:
	default:
		errs = append(errs, errors.New("the first lists are not complete"))
	}
	return errors.Join(errs...)
}

func (w *Watcher) setCheck(name string, check func() error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.checks[name] = check; check == nil {
		delete(w.checks, name)
	}
}

// Run watches until ctx ends.
func (w *Watcher) Run(ctx context.Context) {
	defer w.running.Wait()
	s, c := w.store, w.clients
	always(ctx, w, "nodes", paged(w, c.Nodes(fields.Everything(), s.shrinkNode), s.NodeSink()))
	always(ctx, w, "pods", paged(w, s.podSource(c, fields.Everything()), s.podSink()))
	if s.policy.Config.Restrictions.NodeFeatureNamespaceSelector != nil {
		always(ctx, w, "namespaces", mirror.New(s.trustedNamespaces(c)))
	}
	if s.policy.AwaitTolerations {
		always(ctx, w, "daemonsets", mirror.New(s.workloadsOf(c, daemonSets)))
		always(ctx, w, "deployments", mirror.New(s.workloadsOf(c, deployments)))
	}

	var crds []<-chan struct{}
	for _, k := range Kinds() {
		m := s.CRDMirror(c, k)
		always(ctx, w, k.CRDName(), m)
		crds = append(crds, m.Synced())
	}
	for _, listed := range crds {
		if !await(ctx, listed) {
			return
		}
	}

	whileServed(ctx, w, NodeFeature, &w.pending, func(crd CRD) (mirror.Source[*report.Object], mirror.Sink[*report.Object]) {
		sink := s.NodeFeatureSink()
		replace := sink.Replace
		// The objects count only while they are those of the CRD that is served.
		if crd.Missing != "" {
			s.setFeatureCRD(crd.CRD)
		}
		sink.Replace = func(all []*report.Object) {
			replace(all)
			s.setFeatureCRD(crd.CRD)
		}
		return mirror.JSON(c.Raw, NodeFeature.Resource(), s.ShrinkNodeFeature), sink
	})
	whileServed(ctx, w, FeatureSet, &w.pending, func(CRD) (mirror.Source[*Set], mirror.Sink[*Set]) {
		return mirror.JSON(c.Raw, FeatureSet.Resource(), s.ShrinkFeatureSet), s.FeatureSetSink()
	})
	w.pending.Add(1)
	w.running.Go(func() { w.followRules(ctx, sync.OnceFunc(w.pending.Done)) })

	w.pending.Wait()
	if ctx.Err() == nil {
		close(w.synced)
	}
}

func await(ctx context.Context, signal <-chan struct{}) bool {
	select {
	case <-ctx.Done():
		return false
	case <-signal:
		return true
	}
}

func paged[T any](w *Watcher, source mirror.Source[T], sink mirror.Sink[T]) *mirror.Mirror[T] {
	source.PageSize = w.store.policy.Config.InformerPageSize
	return mirror.New(source, sink)
}

func always[T any](ctx context.Context, w *Watcher, name string, m *mirror.Mirror[T]) {
	w.setCheck(name, m.Err)
	w.running.Go(func() { m.Run(ctx) })
	w.pending.Go(func() { await(ctx, m.Synced()) })
}

// whileServed mirrors a kind while its CRD is served, and empties the sink while it is not, at no cost in requests.
func whileServed[T any](ctx context.Context, w *Watcher, k Kind, pending *sync.WaitGroup, open func(CRD) (mirror.Source[T], mirror.Sink[T])) {
	pending.Add(1)
	listed := sync.OnceFunc(pending.Done)
	w.running.Go(func() {
		defer listed()
		w.store.FollowCRD(ctx, k, func(ctx context.Context, crd CRD) {
			source, sink := open(crd)
			if crd.Missing != "" {
				klog.FromContext(ctx).Info("Waiting for a CRD", "name", k.CRDName())
				sink.Replace(nil)
				listed()
				return
			}
			// Streaming a custom resource costs the API server half as much again as paging it.
			source.NoStream = w.store.policy.Config.InformerPageSize > 0
			m := paged(w, source, sink)
			w.setCheck(string(k), m.Err)
			defer w.setCheck(string(k), nil)
			go func() {
				if await(ctx, m.Synced()) {
					listed()
				}
			}()
			m.Run(ctx)
		})
	})
}

// followRules reads the rules again whenever one of them, or a CRD, changes.
func (w *Watcher) followRules(ctx context.Context, loaded func()) {
	defer loaded()
	changed := w.store.Signal(CRDsChanged)
	var watching sync.WaitGroup
	for _, k := range []Kind{NodeFeatureRule, NodeRule} {
		whileServed(ctx, w, k, &watching, func(CRD) (mirror.Source[ruleStamp], mirror.Sink[ruleStamp]) { return ruleWatch(w.clients, k, changed) })
	}
	watching.Wait()

	for pause := 100 * time.Millisecond; await(ctx, changed); {
		rules, err := w.clients.ReadRules(ctx, w.lang, w.store.Rules())
		w.setCheck("rules", func() error { return err })
		if err != nil {
			if ctx.Err() == nil {
				klog.FromContext(ctx).Error(err, "Cannot read the rules; the last ones stay in force")
			}
			time.AfterFunc(pause, changed.Raise)
			pause = min(2*pause, 2*time.Second)
			continue
		}
		pause = 100 * time.Millisecond
		w.store.SetRules(rules)
		loaded()
	}
}
