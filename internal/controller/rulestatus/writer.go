package rulestatus

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/record"
	"k8s.io/klog/v2"

	earmark "earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/cluster"
)

const (
	// Interval is the least time between two writes of one object's status.
	Interval = 5 * time.Second
	look     = 250 * time.Millisecond
)

// Writer brings each rule object's status, and its Events, in line with the tally.
type Writer struct {
	client rest.Interface
	events record.EventRecorder
	states map[types.UID]*state
}

// state is what an object has been told.
type state struct {
	status  earmark.RuleStatus
	crd     cluster.CRD
	written time.Time
	// told identifies the trouble that the last Event was about.
	told string
}

// NewWriter returns a Writer.
func NewWriter(client rest.Interface, events record.EventRecorder) *Writer {
	return &Writer{client: client, events: events}
}

// Run writes until ctx ends. tally returns the current Tally, or nil.
func (w *Writer) Run(ctx context.Context, tally func() *Tally) {
	var done *Summary
	for tick := time.Tick(look); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		if t := tally(); t != nil {
			if sum := t.Summary(); sum != nil && sum != done && w.sync(ctx, sum) {
				done = sum
			}
		}
	}
}

// sync returns false if some write has to wait.
func (w *Writer) sync(ctx context.Context, sum *Summary) bool {
	finished := true
	states := make(map[types.UID]*state, len(sum.Statuses))
	for i, o := range sum.Rules.All {
		crd, s := sum.Rules.CRDs[o.APIKind()], w.states[o.UID]
		// Another CRD may have pruned the status.
		if s == nil || s.crd != crd {
			s = &state{status: o.Status, crd: crd, told: trouble(o.Status)}
		}
		states[o.UID] = s

		want := sum.Statuses[i]
		ready := want.Conditions[0]
		if now := trouble(want); now != s.told {
			if s.told = now; now != "" {
				target := &corev1.ObjectReference{APIVersion: o.APIKind().Resource().GroupVersion().String(), Kind: string(o.APIKind()), Name: o.Name, UID: o.UID}
				w.events.Event(target, corev1.EventTypeWarning, ready.Reason, ready.Message)
				klog.FromContext(ctx).Info("A rule needs attention", "kind", o.APIKind(), "name", o.Name, "reason", ready.Reason, "message", ready.Message)
			}
		}

		want.Conditions = slices.Clone(s.status.Conditions)
		meta.SetStatusCondition(&want.Conditions, ready)
		if !crd.HasStatus || equality.Semantic.DeepEqual(want, s.status) {
			continue
		}
		if time.Since(s.written) >= Interval {
			s.written = time.Now()
			err := w.patch(ctx, o, want)
			if err == nil || apierrors.IsNotFound(err) {
				s.status = want
				continue
			}
			if ctx.Err() == nil {
				klog.FromContext(ctx).Error(err, "Cannot write a rule's status; will try again", "kind", o.APIKind(), "name", o.Name)
			}
		}
		finished = false
	}
	w.states = states
	return finished
}

// trouble is the same while only the counts of nodes change, and "" for a rule that is well.
func trouble(status earmark.RuleStatus) string {
	ready := meta.FindStatusCondition(status.Conditions, earmark.ReadyCondition)
	switch {
	case ready == nil || ready.Reason == earmark.ReasonApplied:
		return ""
	case ready.Reason == earmark.ReasonBraked:
		return ready.Reason
	}
	return ready.Message
}

func (w *Writer) patch(ctx context.Context, o cluster.RuleObject, status earmark.RuleStatus) error {
	type operation struct {
		Op    string             `json:"op"`
		Path  string             `json:"path"`
		Value earmark.RuleStatus `json:"value"`
	}
	body, err := json.Marshal([]operation{{"add", "/status", status}})
	if err != nil {
		return err
	}
	return w.client.Patch(types.JSONPatchType).AbsPath(o.APIKind().Resource().Path(o.Name, "status")).Timeout(30 * time.Second).Body(body).Do(ctx).Error()
}
