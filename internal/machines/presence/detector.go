package presence

import (
	"context"
	"errors"
	"path"
	"slices"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"earmark.dev/earmark/internal/machines/store"
	"earmark.dev/earmark/internal/mirror"
)

// LeaseName is the Lease that Cluster API's manager holds. Earmark only ever reads it.
const LeaseName = "controller-leader-election-capi"

type sighting struct {
	metav1.ObjectMeta
	Sign
}

func sight(kind string, obj interface {
	GetNamespace() string
	GetName() string
	GetResourceVersion() string
}, sign Sign,
) *sighting {
	sign.What = kind + " " + path.Join(obj.GetNamespace(), obj.GetName())
	return &sighting{metav1.ObjectMeta{Namespace: obj.GetNamespace(), Name: obj.GetName(), ResourceVersion: obj.GetResourceVersion()}, sign}
}

type lookout struct {
	resource string
	mirror   *mirror.Mirror[*sighting]
	seen     *store.Store[*sighting]
}

// Detector watches for signs of the manager in every namespace.
type Detector struct {
	choice   Choice
	lookouts []lookout
}

// NewDetector returns a Detector that looks through that client.
func NewDetector(client rest.Interface, choice Choice) *Detector {
	d := &Detector{choice: choice}
	add := func(resource string, source mirror.Source[*sighting]) {
		seen := store.New(nil, func(_, _ *sighting) {})
		d.lookouts = append(d.lookouts, lookout{resource, mirror.New(source, seen.Sink()), seen})
	}

	leases := mirror.Resource{GroupVersionResource: coordinationv1.SchemeGroupVersion.WithResource("leases")}.Named(LeaseName)
	add(leases.Resource, mirror.JSON(client, leases, func(l *coordinationv1.Lease) *sighting {
		// Counted from when the renewal was seen, as the manager's clock may differ from this one.
		lasts := time.Duration(ptr.Deref(l.Spec.LeaseDurationSeconds, 15)) * time.Second
		return sight("Lease", l, Sign{RunningUntil: time.Now().Add(lasts)})
	}))

	deployments := mirror.Resource{
		GroupVersionResource: appsv1.SchemeGroupVersion.WithResource("deployments"), LabelSelector: clusterv1.ProviderNameLabel + "=cluster-api",
	}
	add(deployments.Resource, mirror.JSON(client, deployments, func(d *appsv1.Deployment) *sighting {
		sign := Sign{Running: ptr.Deref(d.Spec.Replicas, 1) > 0 || d.Status.Replicas > 0}
		for _, c := range d.Spec.Template.Spec.Containers {
			sign.Args = slices.Concat(sign.Args, c.Command, c.Args)
		}
		return sight("Deployment", d, sign)
	}))

	for _, kind := range []string{"mutating", "validating"} {
		webhooks := mirror.Resource{GroupVersionResource: admissionv1.SchemeGroupVersion.WithResource(kind + "webhookconfigurations"), MetadataOnly: true}
		add(webhooks.Resource, mirror.JSON(client, webhooks.Named("capi-"+kind+"-webhook-configuration"), func(m *mirror.Metadata) *sighting {
			return sight("webhook", m, Sign{})
		}))
	}
	return d
}

// Start begins to look, until ctx ends.
func (d *Detector) Start(ctx context.Context) {
	for _, l := range d.lookouts {
		go l.mirror.Run(ctx)
	}
}

// Settled reports whether every search has had its first answer or its first failure.
func (d *Detector) Settled() bool {
	return !slices.ContainsFunc(d.lookouts, func(l lookout) bool {
		err := l.mirror.Err()
		return err != nil && errors.Unwrap(err) == nil
	})
}

// Mode is the mode at this moment. It sends no request, so ask before each write.
func (d *Detector) Mode() Mode {
	var signs []Sign
	var unreadable []string
	for _, l := range d.lookouts {
		if l.mirror.Err() != nil {
			unreadable = append(unreadable, l.resource)
		}
		for _, s := range l.seen.All() {
			signs = append(signs, s.Sign)
		}
	}
	return Decide(d.choice, signs, unreadable, time.Now())
}
