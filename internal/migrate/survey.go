package migrate

import (
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"earmark.dev/earmark/internal/cluster"
	"earmark.dev/earmark/internal/mirror"
)

const openShiftGroup = "nfd.openshift.io"

// survey is what the cluster holds, apart from Nodes, features and rules.
type survey struct {
	workloads []*Workload
	installs  []*Install
	// configMaps has those that NFD's workloads mount, by namespace and name, unless they are missing.
	configMaps map[[2]string]map[string]string
	// namespaces has the labels of NFD's namespaces.
	namespaces map[string]map[string]string
	// crds has the shared CRDs that exist, each with the release whose templates hold it, if any.
	crds           map[string]Release
	openShiftRules []string
}

// wireWorkload is what Deployments and DaemonSets have in common.
type wireWorkload struct {
	mirror.Meta `json:"metadata"`
	Spec        struct {
		Replicas int32                  `json:"replicas"`
		Selector *metav1.LabelSelector  `json:"selector"`
		Template corev1.PodTemplateSpec `json:"template"`
	} `json:"spec"`
}

func takeSurvey(ctx context.Context, c cluster.Clients) (*survey, error) {
	s := &survey{configMaps: map[[2]string]map[string]string{}, namespaces: map[string]map[string]string{}, crds: map[string]Release{}}
	for _, kind := range []string{"deployment", "daemonset"} {
		resource := mirror.Resource{GroupVersionResource: appsv1.SchemeGroupVersion.WithResource(kind + "s")}
		found, err := mirror.JSON(c.Raw, resource, func(w *wireWorkload) *Workload {
			small := &Workload{
				Kind: kind, Namespace: w.Namespace, Name: w.Name, release: releaseOf(w.Annotations), chart: w.Labels[chartLabel], labels: w.Labels,
				owners: w.OwnerReferences, selector: metav1.FormatLabelSelector(w.Spec.Selector), replicas: w.Spec.Replicas, pod: w.Spec.Template,
			}
			small.identify()
			return small
		}).List(ctx)
		if err != nil {
			return nil, fmt.Errorf("looking for NFD: %w", err)
		}
		s.workloads = append(s.workloads, found...)
	}
	s.installs = findInstalls(s.workloads)
	for _, w := range s.workloads {
		if w.Program == "" {
			continue
		}
		if err := s.readAround(ctx, c, w); err != nil {
			return nil, fmt.Errorf("%s: %w", w, err)
		}
	}
	return s, s.readAPIs(ctx, c)
}

func (s *survey) readAround(ctx context.Context, c cluster.Clients, w *Workload) error {
	namespace, err := c.Core.Namespaces().Get(ctx, w.Namespace, metav1.GetOptions{})
	if err != nil {
		return err
	}
	s.namespaces[w.Namespace] = namespace.Labels
	for _, v := range w.pod.Spec.Volumes {
		if v.ConfigMap == nil {
			continue
		}
		m, err := c.Core.ConfigMaps(w.Namespace).Get(ctx, v.ConfigMap.Name, metav1.GetOptions{})
		switch optional := v.ConfigMap.Optional; {
		case err == nil:
			s.configMaps[[2]string{w.Namespace, m.Name}] = m.Data
		case !apierrors.IsNotFound(err) || optional == nil || !*optional:
			return err
		}
	}
	return nil
}

func (s *survey) readAPIs(ctx context.Context, c cluster.Clients) error {
	metadata := func(group, version, plural string) ([]*mirror.Metadata, error) {
		r := mirror.Resource{GroupVersionResource: schema.GroupVersionResource{Group: group, Version: version, Resource: plural}, MetadataOnly: true}
		return mirror.JSON(c.Raw, r, func(m *mirror.Metadata) *mirror.Metadata { return m }).List(ctx)
	}
	crds, err := metadata("apiextensions.k8s.io", "v1", "customresourcedefinitions")
	if err != nil {
		return err
	}
	for _, crd := range crds {
		if slices.ContainsFunc(cluster.Kinds(), func(k cluster.Kind) bool { return k.CRDName() == crd.Name }) {
			s.crds[crd.Name] = releaseOf(crd.Annotations)
		}
	}
	rules, err := metadata(openShiftGroup, "v1alpha1", "nodefeaturerules")
	if apierrors.IsNotFound(err) {
		return nil
	}
	for _, r := range rules {
		s.openShiftRules = append(s.openShiftRules, r.Name)
	}
	return err
}

// crdsOf lists the shared CRDs that uninstalling a release would delete.
func (s *survey) crdsOf(r Release) (names []string) {
	for _, k := range cluster.Kinds() {
		if r.Name != "" && s.crds[k.CRDName()] == r {
			names = append(names, k.CRDName())
		}
	}
	return names
}
