package operator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"

	operatorv1 "earmark.dev/earmark/api/operator/v1"
	"earmark.dev/earmark/internal/operator/status"
	"earmark.dev/earmark/internal/operator/toleration"
	"earmark.dev/earmark/internal/operator/workload"
	"earmark.dev/earmark/internal/wake"
)

const (
	// pause gathers the changes of a rollout into few passes.
	pause = 200 * time.Millisecond
	// recheck is how soon a pass that waits for something looks at the clock again.
	recheck    = 5 * time.Second
	maxBackoff = 30 * time.Second
)

// reconciler keeps one namespace's workloads true to its NodeFeatureDiscovery.
type reconciler struct {
	*caches
	client   rest.Interface
	install  workload.Install
	failures prometheus.Counter

	applied  map[string]applied
	reported map[string]reported
	// needs is for the running pods, and nil while nothing is installed.
	needs atomic.Pointer[toleration.Needs]
}

// run works until ctx ends. Pods have a loop of their own, so that thousands of them cannot delay a template.
func (r *reconciler) run(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	if r.start(ctx, &running) {
		running.Go(func() { r.repeat(ctx, r.podsChanged, r.tolerateOnPods) })
		r.repeat(ctx, r.changed, r.reconcile)
	}
}

// repeat makes a pass after each change, and when the last one asks for it or fails.
func (r *reconciler) repeat(ctx context.Context, changed wake.Signal, pass func(context.Context) (again bool, err error)) {
	for backoff := pause; ctx.Err() == nil; {
		var retry time.Time
		switch again, err := pass(ctx); {
		case err != nil && ctx.Err() == nil:
			r.failures.Inc()
			klog.FromContext(ctx).Error(err, "Will try again", "after", backoff)
			retry, backoff = time.Now().Add(backoff), min(2*backoff, maxBackoff)
		case again:
			retry, backoff = time.Now().Add(recheck), pause
		default:
			backoff = pause
		}
		time.Sleep(pause)
		wake.Sleep(ctx, clock.RealClock{}, retry, changed)
	}
}

// reconcile makes one pass over the namespace's objects.
func (r *reconciler) reconcile(ctx context.Context) (waiting bool, _ error) {
	objects := r.objects.all()
	slices.SortFunc(objects, precedence)
	maps.DeleteFunc(r.reported, func(name string, _ reported) bool { return r.objects.get(name) == nil })
	if len(objects) == 0 || objects[0].DeletionTimestamp != nil {
		r.needs.Store(nil)
	}
	var errs []error
	for i, o := range objects {
		var facts status.Facts
		var err error
		held := slices.Contains(o.Finalizers, operatorv1.Finalizer)
		switch deleted := o.DeletionTimestamp != nil; {
		case deleted && !held:
			continue
		case deleted && i > 0:
			err = r.release(ctx, o)
		case deleted:
			facts, err = r.tearDown(ctx, o)
		case i > 0:
			facts.Fault = status.Cause{Reason: status.Conflict, Message: fmt.Sprintf("the NodeFeatureDiscovery %s already runs Earmark in this namespace", objects[0].Name)}
		case !held:
			err = r.setFinalizers(ctx, o, append(slices.Clone(o.Finalizers), operatorv1.Finalizer))
		default:
			facts, err = r.deploy(ctx, o)
		}
		waiting = waiting || facts.Waiting != status.Cause{}
		if _, taken := errors.AsType[takenError](err); taken {
			facts.Fault = cmp.Or(facts.Fault, status.Cause{Reason: status.Conflict, Message: err.Error()})
		} else if err != nil {
			facts.Fault = cmp.Or(facts.Fault, status.Cause{Reason: status.WriteFailed, Message: err.Error()})
		}
		// With nothing to say, the pass has changed the finalizers, and another follows.
		if facts.Fault != (status.Cause{}) || facts.Waiting != (status.Cause{}) || facts.Workloads != nil {
			err = errors.Join(err, r.report(ctx, o, facts))
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("NodeFeatureDiscovery %s: %w", o.Name, err))
		}
	}
	return waiting, errors.Join(errs...)
}

// precedence puts first the object that runs the namespace: the one that does already, or else the oldest.
func precedence(a, b *discovery) int {
	rank := func(o *discovery) int {
		switch {
		case slices.Contains(o.Finalizers, operatorv1.Finalizer):
			return 0
		case o.DeletionTimestamp == nil:
			return 1
		}
		return 2
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
}
