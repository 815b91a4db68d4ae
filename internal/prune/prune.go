// Package prune takes all of one instance's keys off every Node.
package prune

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"earmark.dev/earmark/internal/cluster"
	"earmark.dev/earmark/internal/decide"
	"earmark.dev/earmark/internal/nodeplan"
	"earmark.dev/earmark/internal/nodewrite"
	"earmark.dev/earmark/internal/policy"
	"earmark.dev/earmark/internal/printable"
)

// Summary is what a prune did, or with NoPublish would do.
type Summary struct {
	DryRun bool
	// LeaseUnread is set if the caller may not list Leases, so that a controller may still be running.
	LeaseUnread bool
	// Nodes counts all, and Pruned those that had something to remove.
	Nodes, Pruned int
	// Keys counts what was removed, the bookkeeping aside.
	Keys int
	// Failures has one line for each Node that is not clean.
	Failures []string
}

// Run refuses while a controller holds the Lease, and carries on past a Node that fails. progress, if not nil, is told after each Node.
func Run(ctx context.Context, clients cluster.Clients, p *policy.Policy, progress func(done, all int)) (Summary, error) {
	sum := Summary{DryRun: p.Config.NoPublish}
	if !sum.DryRun {
		err := checkStopped(ctx, clients, p.Settings)
		if sum.LeaseUnread = apierrors.IsForbidden(err); err != nil && !sum.LeaseUnread {
			return Summary{}, err
		}
	}
	nodes, err := clients.Nodes(fields.Everything(), cluster.ShrinkNode).List(ctx)
	if err != nil {
		return Summary{}, err
	}
	job := pruner{clients, decide.New(p), nodewrite.New(clients.Core.Nodes(), "earmark-prune", clock.RealClock{}), p.Config.NoPublish}
	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(p.Config.Parallelism)
	for _, node := range nodes {
		group.Go(func() error {
			changed, err := job.node(ctx, node)
			mu.Lock()
			defer mu.Unlock()
			sum.Nodes++
			if err != nil {
				sum.Failures = append(sum.Failures, printable.Line(fmt.Sprintf("%s: %v", node.Name, err)))
			} else if len(changed) > 0 {
				sum.Pruned++
				sum.Keys += len(slices.DeleteFunc(changed, func(c nodeplan.Change) bool { return c.Bookkeeping }))
			}
			if progress != nil {
				progress(sum.Nodes, len(nodes))
			}
			return ctx.Err()
		})
	}
	err = group.Wait()
	slices.Sort(sum.Failures)
	return sum, err
}

// Report prints the summary, and returns an error if any Node failed.
func (s Summary) Report(out io.Writer) error {
	verb := "Removed"
	if s.DryRun {
		verb = "Would remove"
	}
	fmt.Fprintf(out, "%s %d keys from %d of %d Nodes.\n", verb, s.Keys, s.Pruned, s.Nodes)
	if s.LeaseUnread {
		fmt.Fprintln(out, "Could not tell whether a controller still runs, without the right to list Leases. If one does, it puts the keys back.")
	}
	if len(s.Failures) > 0 {
		return fmt.Errorf("%d of them failed:\n  %s", len(s.Failures), strings.Join(s.Failures, "\n  "))
	}
	return nil
}

type pruner struct {
	clients cluster.Clients
	decider *decide.Decider
	writer  *nodewrite.Writer
	dryRun  bool
}

var errUnfinished = errors.New("its keys keep coming back: stop the controller first")

// node returns the first plan, which has every change.
func (p pruner) node(ctx context.Context, cached *cluster.Node) ([]nodeplan.Change, error) {
	node := cached.Expand()
	desired, err := p.decider.Prune(node)
	changes := nodeplan.Plan(node, desired).List
	if err != nil || p.dryRun {
		return changes, err
	}
	retriable := func(err error) bool {
		return ctx.Err() == nil && !apierrors.IsForbidden(err) && !apierrors.IsInvalid(err)
	}
	return changes, retry.OnError(wait.Backoff{Duration: 10 * time.Millisecond, Factor: 3, Jitter: 0.2, Steps: 6}, retriable, func() (err error) {
		if node == nil {
			fresh, err := p.clients.Core.Nodes().Get(ctx, cached.Name, metav1.GetOptions{})
			if err != nil {
				return client.IgnoreNotFound(err)
			}
			node = fresh
		}
		if desired, err = p.decider.Prune(node); err != nil {
			return err
		}
		outcome, err := p.writer.Write(ctx, node, desired)
		if node = outcome.Node; err != nil {
			node = nil
		} else if outcome.Again || !outcome.RetryAt.IsZero() {
			return errUnfinished
		}
		return client.IgnoreNotFound(err)
	})
}
