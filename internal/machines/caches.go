package machines

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"earmark.dev/earmark/internal/machines/capacity"
	"earmark.dev/earmark/internal/machines/store"
	"earmark.dev/earmark/internal/machines/workload"
	"earmark.dev/earmark/internal/mirror"
)

const kubeconfigSuffix = "-kubeconfig"

// caches is the copy of the management cluster. Objects that belong to a Cluster are in the group of its key.
type caches struct {
	clusters    *store.Store[*clusterv1.Cluster]
	classes     *store.Store[*clusterv1.ClusterClass]
	machines    *store.Store[*clusterv1.Machine]
	sets        *store.Store[*clusterv1.MachineSet]
	deployments *store.Store[*clusterv1.MachineDeployment]
	checks      *store.Store[*clusterv1.MachineHealthCheck]
	secrets     *store.Store[*corev1.Secret]

	mirrors []interface {
		Run(context.Context)
		Synced() <-chan struct{}
		Err() error
	}
}

func clusterKey(obj metav1.Object, cluster string) types.NamespacedName {
	return types.NamespacedName{Namespace: obj.GetNamespace(), Name: cluster}
}

func providerGroup(cluster types.NamespacedName, providerID string) string {
	return cluster.String() + " " + providerID
}

func referenceGroup(namespace string, ref clusterv1.ContractVersionedObjectReference) string {
	return namespace + " " + ref.GroupKind().String() + " " + ref.Name
}

// cache mirrors one kind into a new Store.
func cache[W any, P interface {
	*W
	store.Object
	mirror.Object
}](c *controller, r mirror.Resource, trim func(P), groups func(P) []string, changed func(before, after P)) *store.Store[P] {
	s := store.New(groups, changed)
	c.mirrors = append(c.mirrors, mirror.New(mirror.JSON[W, P](c.rest, r.In(c.options.namespace), func(w *W) P {
		trim(w)
		return w
	}), s.Sink()))
	return s
}

// trim drops what is large and never read. Objects are only ever patched, so nothing is lost by it.
func trim[P metav1.Object](obj P) {
	obj.SetManagedFields(nil)
	delete(obj.GetAnnotations(), corev1.LastAppliedConfigAnnotation)
}

// trimDeployment keeps the managed fields where scale from zero has to know who applies an annotation.
func trimDeployment(md *clusterv1.MachineDeployment) {
	if !capacity.Concerns(md) {
		trim(md)
	}
}

// trimSecret forgets everything but kubeconfigs: the same label is on each cluster's private keys.
func trimSecret(s *corev1.Secret) {
	kept := corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: s.Name, UID: s.UID, ResourceVersion: s.ResourceVersion}}
	if strings.HasSuffix(s.Name, kubeconfigSuffix) {
		kept.Data = map[string][]byte{workload.SecretKey: s.Data[workload.SecretKey]}
	}
	*s = kept
}

// makeCaches also says which change calls for which work.
func (c *controller) makeCaches() {
	core := func(resource string) mirror.Resource {
		return mirror.Resource{GroupVersionResource: clusterv1.GroupVersion.WithResource(resource)}
	}
	c.clusters = cache(c, core("clusters"), trim, func(cluster *clusterv1.Cluster) []string {
		return []string{cluster.GetClassKey().String(), referenceGroup(cluster.Namespace, cluster.Spec.ControlPlaneRef)}
	}, c.clusterChanged)

	c.classes = cache(c, core("clusterclasses"), trim, nil, func(before, after *clusterv1.ClusterClass) {
		class := cmp.Or(before, after)
		for _, cluster := range c.clusters.Group(class.Namespace + "/" + class.Name) {
			c.with(clusterKey(cluster, cluster.Name), (*loop).topologyChanged)
		}
	})

	c.machines = cache(c, core("machines"), trim, func(m *clusterv1.Machine) []string {
		key := clusterKey(m, m.Spec.ClusterName)
		return []string{key.String(), providerGroup(key, m.Spec.ProviderID), referenceGroup(m.Namespace, m.Spec.InfrastructureRef)}
	}, func(before, after *clusterv1.Machine) {
		eachSide(before, after, func(m *clusterv1.Machine) {
			c.with(clusterKey(m, m.Spec.ClusterName), func(l *loop) {
				l.syncs.Add(m.Name)
				l.healthChanged()
				if !sameDefinition(before, after) {
					l.providerChanged(m.Spec.ProviderID)
				}
			})
		})
	})

	c.sets = cache(c, core("machinesets"), trim, nil, func(before, after *clusterv1.MachineSet) {
		if !sameDefinition(before, after) {
			ms := cmp.Or(after, before)
			c.with(clusterKey(ms, ms.Spec.ClusterName), func(l *loop) { l.poolChanged(!sameRevision(before, after)) })
		}
	})

	c.deployments = cache(c, core("machinedeployments"), trimDeployment, func(md *clusterv1.MachineDeployment) []string {
		return []string{clusterKey(md, md.Spec.ClusterName).String()}
	}, func(before, after *clusterv1.MachineDeployment) {
		if !sameDefinition(before, after) {
			eachSide(before, after, func(md *clusterv1.MachineDeployment) {
				c.with(clusterKey(md, md.Spec.ClusterName), func(l *loop) { l.poolChanged(!sameRevision(before, after)) })
			})
		}
	})

	c.checks = cache(c, core("machinehealthchecks"), trim, func(check *clusterv1.MachineHealthCheck) []string {
		return []string{clusterKey(check, check.Spec.ClusterName).String(), check.Namespace}
	}, c.checkChanged)

	secrets := mirror.Resource{GroupVersionResource: corev1.SchemeGroupVersion.WithResource("secrets"), LabelSelector: clusterv1.ClusterNameLabel}
	c.secrets = cache(c, secrets, trimSecret, nil, func(before, after *corev1.Secret) {
		secret := cmp.Or(before, after)
		if cluster, ok := strings.CutSuffix(secret.Name, kubeconfigSuffix); ok {
			c.with(clusterKey(secret, cluster), (*loop).tendNow)
		}
	})
}

func eachSide[T comparable](before, after T, do func(T)) {
	var none T
	for _, obj := range [...]T{before, after} {
		if obj != none {
			do(obj)
		}
	}
}

// sameDefinition reports whether both exist and differ in nothing but status.
func sameDefinition[T object](a, b T) bool {
	var none T
	return a != none && b != none && a.GetUID() == b.GetUID() && a.GetGeneration() == b.GetGeneration() &&
		maps.Equal(a.GetLabels(), b.GetLabels()) && maps.Equal(a.GetAnnotations(), b.GetAnnotations()) &&
		equality.Semantic.DeepEqual(a.GetOwnerReferences(), b.GetOwnerReferences())
}

// sameRevision reports whether both exist and agree in all that syncpolicy.Outdated reads.
func sameRevision[T object](a, b T) bool {
	var none T
	return a != none && b != none && a.GetAnnotations()[clusterv1.RevisionAnnotation] == b.GetAnnotations()[clusterv1.RevisionAnnotation] &&
		maps.Equal(a.GetLabels(), b.GetLabels())
}

func (c *controller) clusterChanged(before, after *clusterv1.Cluster) {
	cluster := cmp.Or(before, after)
	c.with(clusterKey(cluster, cluster.Name), func(l *loop) {
		l.tendNow()
		l.healthChanged()
		if !sameDefinition(before, after) {
			l.everythingChanged()
		}
	})
}

func (c *controller) checkChanged(before, after *clusterv1.MachineHealthCheck) {
	eachSide(before, after, func(check *clusterv1.MachineHealthCheck) {
		// A topology's check that was edited to name another Cluster is still that topology's to put right.
		for _, cluster := range slices.Compact([]string{check.Spec.ClusterName, check.Labels[clusterv1.ClusterNameLabel]}) {
			c.with(clusterKey(check, cluster), func(l *loop) {
				l.healthChanged()
				if !sameDefinition(before, after) {
					l.topologyChanged()
					l.tendNow()
				}
			})
		}
	})
	if after == nil {
		// Any topology in the namespace may have been waiting for the name.
		for _, cluster := range c.clusters.All() {
			if cluster.Namespace == before.Namespace && cluster.Spec.Topology.IsDefined() {
				c.with(clusterKey(cluster, cluster.Name), (*loop).topologyChanged)
			}
		}
	}
}

func (c *controller) providerObjectChanged(namespace string, ref clusterv1.ContractVersionedObjectReference) {
	for _, m := range c.machines.Group(referenceGroup(namespace, ref)) {
		c.with(clusterKey(m, m.Spec.ClusterName), func(l *loop) { l.syncs.Add(m.Name) })
	}
	for _, cluster := range c.clusters.Group(referenceGroup(namespace, ref)) {
		c.with(clusterKey(cluster, cluster.Name), (*loop).topologyChanged)
	}
}
