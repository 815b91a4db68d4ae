package node

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"

	"earmark.dev/earmark/internal/cluster"
	"earmark.dev/earmark/internal/decide"
	"earmark.dev/earmark/internal/nodeplan"
	"earmark.dev/earmark/internal/nodewrite"
	"earmark.dev/earmark/internal/printable"
	"earmark.dev/earmark/internal/wake"
)

const (
	// settle is how long a hold must last to be written down. Most are over sooner, as when a set arrives
	// just after the object that refers to it.
	settle         = time.Second
	requestTimeout = time.Minute
	// conflictRetries is how often a pass reads the Node again at once, before it backs off.
	conflictRetries = 3
)

// Reasons of Events on a Node.
const (
	ReasonWriteFailed = "WriteFailed"
	ReasonKeyConflict = "KeyConflict"
	ReasonKeyRefused  = "KeyRefused"
)

func (c *Controller) work(ctx context.Context) {
	for {
		name, priority, closed := c.queue.GetWithPriority()
		if closed || ctx.Err() != nil {
			return
		}
		next, err := c.reconcile(ctx, name)
		if err != nil && ctx.Err() == nil {
			c.metrics.failures.Inc()
			klog.FromContext(ctx).Error(err, "Cannot update a Node; will try again", "node", name)
			c.queue.AddWithOpts(priorityqueue.AddOpts{RateLimited: true, Priority: &priority}, name)
		} else {
			c.queue.Forget(name)
		}
		if !next.IsZero() {
			c.queue.AddWithOpts(priorityqueue.AddOpts{After: time.Until(next), Priority: &priority}, name)
		}
		c.queue.Done(name)
	}
}

// reconcile returns the time at which the node needs another pass, or zero.
func (c *Controller) reconcile(ctx context.Context, name string) (time.Time, error) {
	defer c.begin(name)()
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	for attempt := 0; ; attempt++ {
		next, err := c.pass(ctx, name)
		if apierrors.IsConflict(err) && attempt < conflictRetries {
			var fresh *corev1.Node
			if fresh, err = c.clients.Core.Nodes().Get(ctx, name, metav1.GetOptions{}); err == nil {
				c.store.Refresh(fresh)
				continue
			}
		}
		if apierrors.IsNotFound(err) {
			return time.Time{}, nil // The watch will tell.
		}
		return next, err
	}
}

func (c *Controller) pass(ctx context.Context, name string) (time.Time, error) {
	v, start := c.current.Load(), time.Now()
	in, decision, err := v.Decide(name, start)
	c.mark(c.withheld, name, slices.ContainsFunc(decision.Skipped, func(n decide.Note) bool { return n.Reason == decide.WaitsForToleration }))
	settled := c.settled(name, decision.NewHold, start)
	if errors.Is(err, cluster.ErrNoNode) {
		v.tally.Forget(name)
		c.mark(c.contested, name, false)
		c.tellOnce(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}, "", "")
		return time.Time{}, nil
	}
	v.tally.Count(name, &decision)
	c.metrics.decided(&decision, time.Since(start))
	if err != nil {
		c.warn(in.Node, ReasonWriteFailed, err.Error())
		return time.Time{}, err
	}
	if c.store.Policy().Config.NoPublish {
		return decision.Wake, nil
	}
	if start.Before(settled) && onlyBookkeeping(nodeplan.Plan(in.Node, decision.Desired)) {
		return wake.Sooner(settled, decision.Wake), nil
	}

	outcome, err := c.write(ctx, in.Node, decision.Desired)
	c.report(in.Node, &decision, outcome.Changes)
	if outcome.Again {
		return start, err
	}
	return wake.Sooner(outcome.RetryAt, decision.Wake), err
}

// settled returns the time from which a new hold is worth a write of its own.
func (c *Controller) settled(name string, newHold bool, now time.Time) time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !newHold {
		delete(c.settling, name)
	} else if _, ok := c.settling[name]; !ok {
		c.settling[name] = now.Add(settle)
	}
	return c.settling[name]
}

func onlyBookkeeping(plan nodeplan.Changes) bool {
	return !slices.ContainsFunc(plan.List, func(c nodeplan.Change) bool { return !c.Bookkeeping })
}

func (c *Controller) write(ctx context.Context, node *corev1.Node, desired nodeplan.Desired) (nodewrite.Outcome, error) {
	start := time.Now()
	outcome, err := c.writer.Write(ctx, node, desired)
	if outcome.Node != nil {
		c.store.Refresh(outcome.Node)
		c.metrics.wrote(time.Since(start))
		logChanges(ctx, node.Name, outcome.Changes)
	}
	c.mark(c.contested, node.Name, !outcome.RetryAt.IsZero())
	if outcome.Contest != nil {
		c.warn(node, nodewrite.ReasonCompetingWriter, outcome.Contest.Message())
	}
	if apierrors.IsInvalid(err) || apierrors.IsForbidden(err) || apierrors.IsRequestEntityTooLargeError(err) {
		c.warn(node, ReasonWriteFailed, err.Error())
	}
	return outcome, err
}

// logChanges names every key that leaves a Node, and with -v=2 the others too.
func logChanges(ctx context.Context, node string, plan nodeplan.Changes) {
	log := klog.FromContext(ctx)
	var removed, set []string
	for _, change := range plan.List {
		switch {
		case change.Bookkeeping:
		case change.Op == nodeplan.Remove:
			removed = append(removed, change.String())
		case log.V(2).Enabled():
			set = append(set, change.String()+"="+change.To.Text)
		}
	}
	if len(removed)+len(set) > 0 {
		log.Info("Updated a Node", "node", node, "removed", removed, "set", set)
	}
}

// report tells of the first key that did not reach a Node. A rule's own faults are in its status instead.
func (c *Controller) report(node *corev1.Node, decision *decide.Decision, plan nodeplan.Changes) {
	refused := slices.IndexFunc(decision.Skipped, func(n decide.Note) bool {
		origin, _ := n.Source.Split()
		return n.Fault && !origin.IsRule()
	})
	switch {
	case refused >= 0:
		note := decision.Skipped[refused]
		c.tellOnce(node, ReasonKeyRefused, fmt.Sprintf("%s: %s: %s", note.Source.Describe(), note.Key, note.Reason))
	case len(plan.Conflicts) > 0:
		first := slices.MinFunc(plan.Conflicts, func(a, b nodeplan.Conflict) int { return a.Compare(b.Key) })
		c.tellOnce(node, ReasonKeyConflict, fmt.Sprintf("%s keeps another writer's value %q, not %q, because allowOverwrite is off", first.Key, first.Found.Text, first.Wanted.Text))
	default:
		c.tellOnce(node, "", "")
	}
}

// tellOnce sends an Event unless it is the last one that it sent for that Node. An empty message forgets that.
func (c *Controller) tellOnce(node *corev1.Node, reason, message string) {
	c.mu.Lock()
	repeated := c.told[node.Name] == message
	if c.told[node.Name] = message; message == "" {
		delete(c.told, node.Name)
	}
	c.mu.Unlock()
	if message != "" && !repeated {
		c.warn(node, reason, message)
	}
}

func (c *Controller) warn(node *corev1.Node, reason, message string) {
	c.events.Event(&corev1.ObjectReference{APIVersion: "v1", Kind: "Node", Name: node.Name, UID: node.UID}, corev1.EventTypeWarning, reason, printable.Line(message))
}
