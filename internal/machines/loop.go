package machines

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"earmark.dev/earmark/internal/health"
	"earmark.dev/earmark/internal/machines/capi"
	"earmark.dev/earmark/internal/machines/provider"
	"earmark.dev/earmark/internal/machines/workload"
)

const (
	syncWorkers = 4
	passTimeout = time.Minute
	// A pass over a whole Cluster waits this long after a change, for the changes that come with it.
	healthDelay = 50 * time.Millisecond
	choreDelay  = time.Second
)

// The tasks other than sync, which are each one pass over the whole Cluster.
const (
	healthTask   = "health"
	tendTask     = "cluster"
	topologyTask = "topology"
	capacityTask = "capacity"
)

type queue = workqueue.TypedRateLimitingInterface[string]

// loop does all the work for one Cluster. It shares no queue or worker, so a cluster that hangs delays no other.
type loop struct {
	*controller
	key  types.NamespacedName
	stop context.CancelFunc
	// spawn runs a function until the loop ends, or the returned function is called.
	spawn func(func(context.Context)) context.CancelFunc

	// syncs has names of Machines. Verdicts have a queue of their own, so that they wait behind nothing.
	syncs, verdicts, chores queue

	link   atomic.Pointer[link]
	policy atomic.Pointer[cachedPolicy]
	// timers belongs to the worker of verdicts, and the rest to that of chores.
	timers           health.Timers
	topologyProblems []capi.Notice
	capacityRefusals map[string]string
}

func startLoop(ctx context.Context, c *controller, key types.NamespacedName, workers *sync.WaitGroup) *loop {
	l := &loop{controller: c, key: key}
	ctx, l.stop = context.WithCancel(ctx)
	l.spawn = func(run func(context.Context)) context.CancelFunc {
		ctx, cancel := context.WithCancel(ctx)
		workers.Go(func() { run(ctx) })
		return cancel
	}
	l.link.Store(&link{state: capi.Notice{Reason: workload.Connecting}})
	for _, q := range []*queue{&l.syncs, &l.verdicts, &l.chores} {
		*q = workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[string](10*time.Millisecond, 30*time.Second))
		context.AfterFunc(ctx, (*q).ShutDown)
	}
	for range syncWorkers {
		workers.Go(func() { l.work(ctx, l.syncs, l.sync) })
	}
	workers.Go(func() { l.work(ctx, l.verdicts, l.pass) })
	workers.Go(func() { l.work(ctx, l.chores, l.pass) })
	l.everythingChanged()
	return l
}

func (l *loop) pass(ctx context.Context, task string) error {
	switch task {
	case healthTask:
		return l.judge(ctx)
	case topologyTask:
		return l.keepTopologyChecks(ctx)
	case capacityTask:
		return l.keepCapacity(ctx)
	}
	return l.tend(ctx)
}

// errStale means that a pass was overtaken by a change, and has to decide again.
var errStale = errors.New("overtaken by a change")

func (l *loop) work(ctx context.Context, q queue, do func(context.Context, string) error) {
	for item, done := q.Get(); !done && ctx.Err() == nil; item, done = q.Get() {
		passCtx, cancel := context.WithTimeout(ctx, passTimeout)
		err := do(passCtx, item)
		cancel()
		q.Done(item)
		if err == nil {
			q.Forget(item)
			continue
		}
		q.AddRateLimited(item)
		if ctx.Err() == nil && !passing(err) {
			task := item
			if q == l.syncs {
				task = "sync"
			}
			l.metrics.failures.WithLabelValues(task).Inc()
			klog.ErrorS(err, "A pass failed, and will be tried again", "cluster", l.key, "task", task)
		}
	}
}

// passing reports whether an error only says that the caches were a step behind.
func passing(err error) bool {
	return errors.Is(err, errStale) || errors.Is(err, provider.ErrPending) ||
		apierrors.IsConflict(err) || apierrors.IsNotFound(err) || apierrors.IsAlreadyExists(err)
}

// cluster returns the Cluster, or nil if it does not exist or is not Earmark's to serve.
func (l *loop) cluster() *clusterv1.Cluster {
	if cluster := l.clusters.Get(l.key.Namespace, l.key.Name); cluster != nil && l.inScope(cluster) {
		return cluster
	}
	return nil
}

// guard fails if the mode is no longer the one that a pass decided in.
func (l *loop) guard(beside bool) error {
	if l.detector.Mode().Beside() != beside {
		return errStale
	}
	return nil
}

func (l *loop) tendNow()         { l.chores.Add(tendTask) }
func (l *loop) topologyChanged() { l.chores.Add(topologyTask) }
func (l *loop) healthChanged()   { l.verdicts.AddAfter(healthTask, healthDelay) }

func (l *loop) everythingChanged() {
	l.tendNow()
	l.healthChanged()
	l.poolChanged(true)
}

// poolChanged syncs the Machines only for a new revision, as a rollout changes its pool's replicas once for each of them.
func (l *loop) poolChanged(newRevision bool) {
	l.topologyChanged()
	l.chores.AddAfter(capacityTask, choreDelay)
	if newRevision {
		for _, m := range l.machines.Group(l.key.String()) {
			l.syncs.Add(m.Name)
		}
	}
}

func (l *loop) nodeChanged(before, after *workload.Node) {
	if !workload.SameHealth(before, after) {
		l.healthChanged()
	}
	if !workload.SameMetadata(before, after) {
		eachSide(before, after, func(n *workload.Node) { l.providerChanged(n.ProviderID) })
	}
}

// providerChanged follows a change to a Machine or a Node, which bears on all that have its provider ID.
func (l *loop) providerChanged(providerID string) {
	l.chores.AddAfter(tendTask, choreDelay)
	l.chores.AddAfter(capacityTask, choreDelay)
	if providerID != "" {
		for _, m := range l.machines.Group(providerGroup(l.key, providerID)) {
			l.syncs.Add(m.Name)
		}
	}
}
