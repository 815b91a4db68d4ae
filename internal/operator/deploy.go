package operator

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	operatorv1 "earmark.dev/earmark/api/operator/v1"
	earmark "earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/operator/status"
	"earmark.dev/earmark/internal/operator/toleration"
	"earmark.dev/earmark/internal/operator/workload"
)

const (
	// templateAnnotation on a workload holds a templateRecord.
	templateAnnotation = earmark.Group + "/template"
	// specAnnotation on the controller's ConfigMap holds the last spec that could be used.
	specAnnotation = earmark.Group + "/spec"
)

// templateRecord is how a workload's pod template was made.
type templateRecord struct {
	// Hash covers all of it but the derived tolerations.
	Hash    string             `json:"hash"`
	Derived []toleration.Taint `json:"derivedTolerations,omitempty"`
}

// recorded reads an annotation of the operator's. A missing or damaged one gives the zero value and false.
func recorded[T any](c *child, annotation string) (T, bool) {
	var value, zero T
	if c == nil || json.Unmarshal([]byte(c.Annotations[annotation]), &value) != nil {
		return zero, false
	}
	return value, true
}

func record[T any](o workload.Object, annotation string, value T) error {
	text, err := json.Marshal(value)
	o.SetAnnotations(map[string]string{annotation: string(text)})
	return err
}

// usableSpec is the object's spec or, if that has a fault, the last that had none. So a typo stops neither
// the repair of the workloads nor their tolerations. ok is false if there has been none.
func (r *reconciler) usableSpec(o *discovery) (spec operatorv1.Spec, facts status.Facts, ok bool) {
	var err error
	if facts.Ignored, err = r.install.Check(o.Spec); err == nil {
		return o.Spec, facts, true
	}
	facts.Fault = status.Cause{Reason: status.InvalidSpec, Message: err.Error()}
	if errors.Is(err, workload.ErrNFDImage) {
		facts.Fault.Reason = status.NFDImage
	}
	if config := r.children[configMap].get(r.install.ObjectName(earmark.ComponentController)); config.belongsTo(o) {
		spec, ok = recorded[operatorv1.Spec](config, specAnnotation)
	}
	return spec, facts, ok
}

// deploy brings the workloads in line with the spec and the rules.
func (r *reconciler) deploy(ctx context.Context, o *discovery) (facts status.Facts, err error) {
	spec, facts, ok := r.usableSpec(o)
	if !ok {
		return facts, nil
	}
	if facts.Waiting, err = r.retireNFD(ctx, o); err != nil || facts.Waiting != (status.Cause{}) {
		return facts, err
	}

	rules, complete, err := r.rules.read(ctx)
	errs := []error{err}
	needs := toleration.Derive(rules, complete, slices.Concat(r.nodes.all()...))
	var inTemplates []toleration.Taint
	for _, c := range r.install.Components(spec) {
		kin := r.children[c.Workload.GetObjectKind().GroupVersionKind().Kind]
		errs = append(errs, r.applyComponent(ctx, o, spec, c, kin.get(c.Workload.GetName()), needs))
		live := kin.get(c.Workload.GetName())
		if !live.belongsTo(o) {
			live = nil
		}
		template, _ := recorded[templateRecord](live, templateAnnotation)
		inTemplates, facts.Workloads = append(inTemplates, template.Derived...), append(facts.Workloads, observe(c.Name, live))
	}
	facts.Tolerations = needs.Report(inTemplates)
	r.needs.Store(&needs)
	r.podsChanged.Raise()

	// The ConfigMap goes last, and so shows that the exporter's objects have yet to be deleted.
	topology := r.install.ObjectName(earmark.ComponentTopology)
	if !spec.TopologyUpdater && (r.children[configMap].get(topology).belongsTo(o) || r.children[daemonSet].get(topology).belongsTo(o)) {
		facts.Waiting, err = r.removeTopology(ctx, o)
		errs = append(errs, err)
	}
	return facts, errors.Join(errs...)
}

func (r *reconciler) applyComponent(ctx context.Context, o *discovery, spec operatorv1.Spec, c workload.Component, live *child, needs toleration.Needs) error {
	plain, err := json.Marshal(c.Pod)
	if err != nil {
		return err
	}
	was, _ := recorded[templateRecord](live, templateAnnotation)
	next := templateRecord{Hash: fmt.Sprintf("%.8x", sha256.Sum256(plain))}
	next.Derived = needs.ForTemplate(c.Pod.Spec.Tolerations, was.Derived, next.Hash != was.Hash)
	c.Pod.Spec.Tolerations = toleration.Prepend(next.Derived, c.Pod.Spec.Tolerations)
	err = record(c.Workload, templateAnnotation, next)

	// A pod must not start before its configuration is there.
	objects := []workload.Object{c.Config, c.Workload}
	if c.Name == earmark.ComponentController {
		objects, err = append(objects, c.Budget), errors.Join(err, record(c.Config, specAnnotation, spec))
	}
	for _, want := range objects {
		if err == nil {
			err = r.apply(ctx, o, want)
		}
	}
	return err
}

// observe reads the status of a DaemonSet or a Deployment, which may be nil. Each leaves the other's counts at zero.
func observe(component string, live *child) status.Workload {
	w := status.Workload{Component: operatorv1.Component{Name: component}}
	if live != nil {
		s := live.Status
		w.Desired, w.Running = s.DesiredNumberScheduled+live.Spec.Replicas, s.Replicas
		w.Ready, w.Updated = s.NumberReady+s.AvailableReplicas, s.UpdatedNumberScheduled+s.UpdatedReplicas
		w.Observed = s.ObservedGeneration >= live.Generation
	}
	return w
}
