package machines

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"earmark.dev/earmark/internal/health"
	"earmark.dev/earmark/internal/machines/capi"
)

// writeMachine carries out one Machine's plan. A request is made after the verdict that records it, and deleted before.
func (l *loop) writeMachine(ctx context.Context, p *health.MachinePlan, requested, beside bool) error {
	if err := l.guard(beside); err != nil {
		return err
	}
	for _, kind := range p.Cancel {
		if err := l.cancelRequest(ctx, p.Machine, kind); err != nil {
			return err
		}
	}
	m, err := patch(ctx, l.controller, l.machines, status, p.Machine, cmp.Or(p.Updated, p.Machine))
	if err != nil {
		return err
	}
	if p.Marks {
		l.announce(p)
	}
	if !p.Request {
		return nil
	}

	// Requests and templates are of any kind, and are not watched.
	l.verdicts.AddAfter(healthTask, recheckEvery)
	var failure *capi.Notice
	if !requested {
		if failure = l.createRequest(ctx, p); failure == nil {
			l.announce(p)
		}
	}
	updated := m.DeepCopy()
	p.SetRequested(updated, failure, time.Now())
	_, err = patch(ctx, l.controller, l.machines, status, m, updated)
	return err
}

func (l *loop) announce(p *health.MachinePlan) {
	l.metrics.marks.Inc()
	l.events.Eventf(p.Machine, corev1.EventTypeNormal, "MachineMarkedUnhealthy", "MachineHealthCheck %s: %s", p.Check.Name, p.Verdict.Message)
	if p.NoTaker != "" {
		l.warn(p.Machine, capi.Notice{Reason: "NoRemediator", Message: p.NoTaker})
	}
}

func (l *loop) get(ctx context.Context, kind schema.GroupVersionKind, namespace, name string) (*unstructured.Unstructured, error) {
	obj := &unstructured.Unstructured{}
	obj.SetGroupVersionKind(kind)
	return obj, l.client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, obj)
}

// request returns the Machine's remediation request of that kind, or nil. The kind comes from a field that users write,
// so an object of the Machine's name might be its infrastructure, which the Machine controls; that is never a request.
func (l *loop) request(ctx context.Context, m *clusterv1.Machine, kind schema.GroupVersionKind) (*unstructured.Unstructured, error) {
	obj, err := l.get(ctx, kind, m.Namespace, m.Name)
	if err != nil || !slices.ContainsFunc(obj.GetOwnerReferences(), func(ref metav1.OwnerReference) bool {
		return ref.UID == m.UID && !ptr.Deref(ref.Controller, false)
	}) {
		return nil, err
	}
	return obj, nil
}

func (l *loop) cancelRequest(ctx context.Context, m *clusterv1.Machine, kind schema.GroupVersionKind) error {
	request, err := l.request(ctx, m, kind)
	if request != nil && request.GetDeletionTimestamp() == nil {
		if err = l.client.Delete(ctx, request, client.Preconditions{UID: new(request.GetUID())}); err == nil {
			l.metrics.writes.WithLabelValues("RemediationRequest").Inc()
		}
	}
	// Earmark has made no request of a kind that it may not even read.
	if err == nil || apierrors.IsNotFound(err) || meta.IsNoMatchError(err) || request == nil && apierrors.IsForbidden(err) {
		return nil
	}
	return fmt.Errorf("deleting %s %s: %w", kind.Kind, m.Name, err)
}

// createRequest returns nil once the request exists, and otherwise what the Machine should say.
func (l *loop) createRequest(ctx context.Context, p *health.MachinePlan) *capi.Notice {
	ref := p.Check.Spec.Remediation.TemplateRef
	template, err := l.get(ctx, ref.GroupVersionKind(), p.Machine.Namespace, ref.Name)
	if err != nil {
		return new(capi.Noticef(clusterv1.MachineExternallyRemediatedRemediationTemplateNotFoundReason, "Cannot read %s %s: %v", ref.Kind, ref.Name, withAdvice(err)))
	}
	request, err := p.NewRequest(template)
	if err == nil {
		err = l.client.Create(ctx, request)
	}
	if err != nil {
		return new(capi.Noticef(clusterv1.MachineExternallyRemediatedRemediationRequestCreationFailedReason, "Cannot create the remediation request: %v", withAdvice(err)))
	}
	l.metrics.writes.WithLabelValues("RemediationRequest").Inc()
	return nil
}

// withAdvice names the setting that everyone needs whose provider is not the chart's default.
func withAdvice(err error) error {
	if apierrors.IsForbidden(err) {
		return fmt.Errorf("%w; check that the chart's machines.remediations lists it", err)
	}
	return err
}
