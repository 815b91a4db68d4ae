// Package nodewrite sends a plan to the API server, and backs off from keys that another writer keeps undoing.
package nodewrite

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"

	"earmark.dev/earmark/internal/nodeplan"
)

// ReasonCompetingWriter is the reason of the Event that tells of a Contest.
const ReasonCompetingWriter = "CompetingWriter"

// Nodes is the part of client-go's NodeInterface that a Writer uses.
type Nodes interface {
	Get(ctx context.Context, name string, options metav1.GetOptions) (*corev1.Node, error)
	Patch(ctx context.Context, name string, kind types.PatchType, body []byte, options metav1.PatchOptions, subresources ...string) (*corev1.Node, error)
}

// Writer writes the Nodes of one cluster. Calls for different Nodes may overlap.
type Writer struct {
	nodes   Nodes
	manager string
	clock   clock.PassiveClock
	fights  *fights
}

// New returns a Writer that signs its patches with that field manager.
func New(nodes Nodes, manager string, clock clock.PassiveClock) *Writer {
	return &Writer{nodes, manager, clock, newFights()}
}

// Outcome is what Write did. It is meaningful beside an error too, as the first of two patches may have landed.
type Outcome struct {
	// Node is the API server's answer to the last patch, or nil if nothing was written.
	Node *corev1.Node
	// Changes is the plan, without the contested keys.
	Changes nodeplan.Changes
	// Again asks for another pass at once, to take removed status keys out of the ledger.
	Again bool
	// RetryAt, unless zero, is when a contested key may be written again.
	RetryAt time.Time
	// Contest is set when a back-off begins. Report it in an Event.
	Contest *Contest
}

// Write makes node as desired. If the Node has changed since it was read, the error is a Conflict:
// read it again and decide afresh.
func (w *Writer) Write(ctx context.Context, node *corev1.Node, d nodeplan.Desired) (Outcome, error) {
	now := w.clock.Now()
	out := Outcome{Changes: nodeplan.Plan(node, d)}
	if len(out.Changes.List) == 0 {
		return out, nil
	}
	if contested, until, fresh := w.fights.paused(node.UID, out.Changes.List, now); len(contested) > 0 {
		out.RetryAt = until
		if fresh {
			out.Contest = w.describe(ctx, node.Name, contested, until.Sub(now))
		}
		// Nothing may be written without its ledger.
		if slices.ContainsFunc(contested, func(c nodeplan.Change) bool { return c.Bookkeeping }) {
			out.Changes.List = nil
			return out, nil
		}
		out.Changes = nodeplan.Plan(node, leave(d, contested))
	}

	latest := node
	if patch := out.Changes.MetadataPatch(latest); patch != nil {
		written, err := w.patch(ctx, node.Name, types.MergePatchType, patch)
		if err != nil {
			return out, err
		}
		latest, out.Node = written, written
	}
	if patch := out.Changes.StatusPatch(latest, now); patch != nil {
		written, err := w.patch(ctx, node.Name, types.StrategicMergePatchType, patch, "status")
		if err != nil {
			return out, err
		}
		out.Node = written
		out.Again = slices.ContainsFunc(out.Changes.List, func(c nodeplan.Change) bool { return c.Kind.InStatus() && c.Op != nodeplan.Add })
	}
	w.fights.wrote(node.UID, out.Changes.List, now)
	return out, nil
}

func (w *Writer) patch(ctx context.Context, name string, kind types.PatchType, patch *nodeplan.Patch, subresource ...string) (*corev1.Node, error) {
	body, err := json.Marshal(patch, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	if err != nil {
		return nil, err
	}
	// The patch is built from typed values, so the API server need not parse it once more to look for unknown fields.
	options := metav1.PatchOptions{FieldManager: w.manager, FieldValidation: metav1.FieldValidationIgnore}
	node, err := w.nodes.Patch(ctx, name, kind, body, options, subresource...)
	if err != nil {
		return nil, fmt.Errorf("patching Node %s: %w", name, err)
	}
	return node, nil
}

// leave returns d with the contested keys left as they are.
func leave(d nodeplan.Desired, contested []nodeplan.Change) nodeplan.Desired {
	d.Wants, d.Keep, d.Drop = slices.Clone(d.Wants), slices.Clone(d.Keep), slices.Clone(d.Drop)
	for _, c := range contested {
		d.Wants = slices.DeleteFunc(d.Wants, func(w nodeplan.Want) bool { return w.Key == c.Key })
		d.Drop = slices.DeleteFunc(d.Drop, func(k nodeplan.Key) bool { return k == c.Key })
		d.Keep = append(d.Keep, c.Key)
	}
	return d
}
