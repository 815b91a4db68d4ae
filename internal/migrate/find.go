// Package migrate works out how a cluster moves from NFD to Earmark, and back. It only reads the cluster.
package migrate

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	earmark "earmark.dev/earmark/api/v1alpha1"
)

// The programs of NFD.
const (
	master    = "nfd-master"
	worker    = "nfd-worker"
	collector = "nfd-gc"
	updater   = "nfd-topology-updater"
)

const (
	releaseAnnotation          = "meta.helm.sh/release-name"
	releaseNamespaceAnnotation = "meta.helm.sh/release-namespace"
	chartLabel                 = "helm.sh/chart"
)

// Workload is a Deployment or a DaemonSet.
type Workload struct {
	// Kind is in lower case, as kubectl takes it.
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Program is NFD's name for what it runs, or "".
	Program string `json:"program,omitempty"`

	release  Release
	chart    string
	labels   map[string]string
	owners   []metav1.OwnerReference
	selector string
	replicas int32
	pod      corev1.PodTemplateSpec
	// container runs the program, with args.
	container corev1.Container
	args      []string
}

func (w *Workload) ref() string    { return w.Kind + "/" + w.Name }
func (w *Workload) String() string { return w.Kind + " " + w.Namespace + "/" + w.Name }

// identify finds the container that runs one of NFD's programs. Images are renamed too often to go by.
func (w *Workload) identify() {
	for _, c := range w.pod.Spec.Containers {
		line := slices.Concat(c.Command, c.Args)
		if len(line) > 0 && slices.Contains([]string{master, worker, collector, updater}, path.Base(line[0])) {
			w.Program, w.container, w.args = path.Base(line[0]), c, line[1:]
			return
		}
	}
}

func (w *Workload) isNFDOperator() bool {
	return w.Program == "" && slices.ContainsFunc(w.pod.Spec.Containers, func(c corev1.Container) bool {
		return strings.Contains(c.Image, "node-feature-discovery-operator") || strings.Contains(c.Image, "nfd-operator") ||
			w.Name == "nfd-controller-manager"
	})
}

// Release is a Helm release.
type Release struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

func releaseOf(annotations map[string]string) Release {
	return Release{annotations[releaseNamespaceAnnotation], annotations[releaseAnnotation]}
}

// Method is how NFD was installed.
type Method string

// The methods. A chart that a GitOps tool renders has no release, and counts as Manifests.
const (
	Helm      Method = "helm"
	Subchart  Method = "subchart"
	Operator  Method = "operator"
	Manifests Method = "manifests"
)

// Install is one NFD.
type Install struct {
	Method    Method  `json:"method"`
	Namespace string  `json:"namespace"`
	Release   Release `json:"release,omitzero"`
	// Parent is the name and version of the chart that has NFD as a subchart.
	Parent string `json:"parentChart,omitempty"`
	// Object is the NodeFeatureDiscovery, as kubectl names it.
	Object    string      `json:"object,omitempty"`
	Instance  string      `json:"instance,omitempty"`
	Workloads []*Workload `json:"workloads"`

	operators []*Workload
}

func (i *Install) String() string {
	how := "from manifests"
	switch i.Method {
	case Helm:
		how = "as the Helm release " + i.Release.Name
	case Subchart:
		how = fmt.Sprintf("as a subchart of %s in the Helm release %s", i.Parent, i.Release.Name)
	case Operator:
		how = "by its operator, from " + i.Object
	case Manifests:
	}
	return fmt.Sprintf("NFD in namespace %s, installed %s", i.Namespace, how)
}

func (i *Install) all(programs ...string) []*Workload {
	return slices.DeleteFunc(slices.Clone(i.Workloads), func(w *Workload) bool { return !slices.Contains(programs, w.Program) })
}

// first returns nil if the install does not run the program.
func (i *Install) first(program string) *Workload { return append(i.all(program), nil)[0] }

// findInstalls puts each of NFD's workloads with the master that is nearest to it.
func findInstalls(workloads []*Workload) []*Install {
	var installs []*Install
	for _, w := range workloads {
		if w.Program == master {
			installs = append(installs, newInstall(w, workloads))
		}
	}
	for _, w := range workloads {
		if w.Program == "" || w.Program == master {
			continue
		}
		at := slices.IndexFunc(installs, func(i *Install) bool { return i.Namespace == w.Namespace && i.Workloads[0].release == w.release })
		if at < 0 && len(installs) == 1 && installs[0].first(w.Program) == nil && w.release == installs[0].Release {
			at = 0
		}
		if at < 0 {
			installs = append(installs, newInstall(w, workloads))
		} else {
			installs[at].Workloads = append(installs[at].Workloads, w)
		}
	}
	return installs
}

func newInstall(w *Workload, all []*Workload) *Install {
	i := &Install{Method: Manifests, Namespace: w.Namespace, Instance: w.flags().value("instance"), Workloads: []*Workload{w}}
	if at := slices.IndexFunc(w.owners, func(o metav1.OwnerReference) bool { return o.Kind == "NodeFeatureDiscovery" }); at >= 0 {
		group, _, _ := strings.Cut(w.owners[at].APIVersion, "/")
		i.Method, i.Object = Operator, "nodefeaturediscoveries."+group+"/"+w.owners[at].Name
		i.operators = slices.DeleteFunc(slices.Clone(all), func(o *Workload) bool { return !o.isNFDOperator() })
	} else if w.release.Name != "" {
		i.Method, i.Release = Helm, w.release
		// The parent's own workloads carry its chart's label, and come before those of other subcharts or none.
		for _, o := range all {
			if o.release == w.release && o.Program == "" && (i.Parent == "" || strings.HasPrefix(o.chart, w.release.Name)) {
				i.Method, i.Parent = Subchart, cmp.Or(o.chart, "another chart")
			}
		}
	}
	return i
}

// choose picks the one install that the options allow. With none it returns nil.
func choose(installs []*Install, o Options) (*Install, error) {
	found := slices.DeleteFunc(slices.Clone(installs), func(i *Install) bool {
		return o.NFDNamespace != "" && i.Namespace != o.NFDNamespace || o.Instance != "" && i.Instance != o.Instance
	})
	if o.NFDNamespace != "" {
		if exact := slices.DeleteFunc(slices.Clone(found), func(i *Install) bool { return i.Instance != o.Instance }); len(exact) > 0 {
			found = exact
		}
	}
	if len(found) <= 1 {
		return append(found, nil)[0], nil
	}
	var choices []string
	for _, i := range found {
		choices = append(choices, fmt.Sprintf("--nfd-namespace %s --instance=%q", i.Namespace, i.Instance))
	}
	return nil, fmt.Errorf("there are several NFD installs; choose one: %s", strings.Join(choices, ", or "))
}

// earmarkWorkloads returns those of some components in a namespace.
func earmarkWorkloads(all []*Workload, namespace string, components ...string) []*Workload {
	return slices.DeleteFunc(slices.Clone(all), func(w *Workload) bool {
		return w.Namespace != namespace || !slices.Contains(components, w.labels[earmark.ComponentLabel])
	})
}
