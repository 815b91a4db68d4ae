package migrate

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"reflect"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	earmark "earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/agent/config"
	"earmark.dev/earmark/internal/daemon"
	"earmark.dev/earmark/internal/policy"
	"earmark.dev/earmark/internal/source/custom"
	topology "earmark.dev/earmark/internal/topology/config"
	"earmark.dev/earmark/internal/yamlfile"
)

// conversion is one install's settings in Earmark's terms.
type conversion struct {
	*survey
	install *Install
	// namespace is Earmark's.
	namespace string

	values   Values
	settings policy.Settings
	// namespaceLabels are those that Earmark's namespace needs, and copies the ConfigMaps.
	namespaceLabels map[string]string
	copies          [][2]string
	notes           []Note
}

func (c *conversion) note(format string, args ...any) {
	c.notes = append(c.notes, Note{Text: fmt.Sprintf(format, args...)})
}

func (c *conversion) block(format string, args ...any) {
	c.notes = append(c.notes, Note{Blocks: true, Text: fmt.Sprintf(format, args...)})
}

// underway reports whether NFD's master has stopped, and Earmark's agents are installed.
func (c *conversion) underway() bool {
	w := c.install.first(master)
	return (w == nil || w.replicas == 0) && len(earmarkWorkloads(c.workloads, c.namespace, earmark.ComponentAgent)) > 0
}

func convert(s *survey, install *Install, namespace string) (*conversion, error) {
	c := &conversion{survey: s, install: install, namespace: namespace, namespaceLabels: map[string]string{}}
	c.settings = policy.Settings{Config: policy.DefaultConfig()}
	var errs []error
	for _, part := range []struct {
		program string
		convert func(*Workload) error
	}{{master, c.master}, {worker, c.worker}, {updater, c.updater}, {collector, c.collector}} {
		all := install.all(part.program)
		if len(all) > 0 {
			errs = append(errs, part.convert(all[0]))
		} else if part.program == master || part.program == worker && !c.underway() {
			c.block("No %s was found, so its settings are not in the values.", part.program)
		}
		for _, other := range all[min(1, len(all)):] {
			c.block("The chart runs one %s. The values are those of %s; merge in those of %s by hand.", part.program, all[0], other)
		}
	}
	return c, errors.Join(errs...)
}

// common converts a workload's placement, and notes the flags that are not among those taken.
func (c *conversion) common(w *Workload, taken ...string) Component {
	pod, all := w.pod.Spec, w.flags()
	v := Component{
		NodeSelector: pod.NodeSelector, Affinity: pod.Affinity, Tolerations: pod.Tolerations, PriorityClassName: pod.PriorityClassName,
		HostNetwork: pod.HostNetwork, Annotations: maps.Clone(w.pod.Annotations), ExtraArgs: all.only("v", "vmodule"),
	}
	maps.DeleteFunc(v.Annotations, func(key, _ string) bool {
		return strings.HasPrefix(key, "checksum/") || key == "kubectl.kubernetes.io/restartedAt"
	})
	if pod.HostNetwork {
		v.Port, _ = strconv.Atoi(all.value("port")) // Without one, the chart's default holds.
	}
	for _, e := range w.container.Env {
		if !slices.Contains([]string{"NODE_NAME", "NODE_ADDRESS", "POD_NAME", "POD_UID", "POD_NAMESPACE", "KUBERNETES_NAMESPACE"}, e.Name) {
			v.ExtraEnvs = append(v.ExtraEnvs, e)
			if from := e.ValueFrom; from != nil && (from.SecretKeyRef != nil || from.ConfigMapKeyRef != nil) {
				c.note("%s takes the variable %s from an object that must be in namespace %s too.", w, e.Name, c.namespace)
			}
		}
	}
	for _, f := range all {
		if !slices.Contains(taken, f.name) && !slices.Contains([]string{"v", "vmodule", "port", "config"}, f.name) {
			c.note("%s has the flag -%s, which is not carried over.", w, f.name)
		}
	}
	for _, other := range slices.Concat(pod.InitContainers, pod.Containers) {
		if other.Name != w.container.Name {
			c.note("%s also runs the container %s, which is not carried over.", w, other.Name)
		}
	}
	return v
}

// load runs a program's loader on its file.
func (c *conversion) load(w *Workload, loader func(path string) ([]string, error)) (file, error) {
	f, err := c.configFile(w)
	if err != nil {
		c.block("%v. Put its content in the values by hand.", err)
	}
	warnings, err := f.load(loader)
	for _, warning := range warnings {
		c.note("%s", warning)
	}
	return f, err
}

func texts(warnings []yamlfile.Warning) (all []string) {
	for _, w := range warnings {
		all = append(all, w.String())
	}
	return all
}

// master folds the file, -options and the flags into one configuration.
func (c *conversion) master(w *Workload) error {
	// The common flags are left out, as klog's would act on this process.
	line, commonFlags := daemon.NewFlags(master, io.Discard), daemon.NewFlags(master, io.Discard)
	loader := policy.AddFlags(line)
	var taken []string
	for _, f := range w.flags() {
		if line.Lookup(f.name) != nil && commonFlags.Lookup(f.name) == nil {
			if err := line.Set(f.name, f.value); err != nil {
				return fmt.Errorf("%s: flag -%s: %w", w, f.name, err)
			}
			taken = append(taken, f.name)
		}
	}
	_, err := c.load(w, func(path string) (_ []string, err error) {
		var warnings []yamlfile.Warning
		loader.ConfigPath = path
		c.settings, warnings, err = loader.Settings()
		return texts(warnings), err
	})
	if err != nil {
		return err
	}
	c.trustOwnNamespace()

	v := c.common(w, append(taken, "enable-leader-election")...)
	if v.Instance = c.settings.Instance; w.replicas > 1 {
		v.ReplicaCount = w.replicas
	}
	if c.settings.DisableAutoPrefix {
		c.values.FeatureGates = map[string]bool{"DisableAutoPrefix": true}
	}
	given, err := asTree(c.settings.Config)
	defaults, defaultsErr := asTree(policy.DefaultConfig())
	v.Config = without(given, defaults)
	c.values.Master = v
	return errors.Join(err, defaultsErr)
}

func asTree(c policy.Config) (t tree, err error) {
	text, err := json.Marshal(c)
	if err != nil {
		return nil, err
	}
	return t, json.Unmarshal(text, &t)
}

// without removes what equals its default.
func without(given, defaults tree) tree {
	for key, fallback := range defaults {
		if reflect.DeepEqual(given[key], fallback) {
			delete(given, key)
		} else if section, ok := fallback.(tree); ok {
			inner, _ := given[key].(tree) // Both come from one type.
			without(inner, section)
		}
	}
	return given
}

// trustOwnNamespace makes the selector match Earmark's namespace as it matches NFD's: by name, or by the same labels.
func (c *conversion) trustOwnNamespace() {
	selector := c.settings.Config.Restrictions.NodeFeatureNamespaceSelector
	if selector == nil || c.namespace == c.install.Namespace {
		return
	}
	if name, ok := selector.MatchLabels[corev1.LabelMetadataName]; ok {
		delete(selector.MatchLabels, corev1.LabelMetadataName)
		selector.MatchExpressions = append(selector.MatchExpressions,
			metav1.LabelSelectorRequirement{Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpIn, Values: []string{name}})
	}
	maps.Copy(c.namespaceLabels, selector.MatchLabels)
	for i, r := range selector.MatchExpressions {
		switch in := r.Operator == metav1.LabelSelectorOpIn; {
		case r.Key == corev1.LabelMetadataName && in:
			selector.MatchExpressions[i].Values = append(r.Values, c.namespace)
		case in:
			c.namespaceLabels[r.Key] = r.Values[0]
		case r.Key != corev1.LabelMetadataName && r.Operator == metav1.LabelSelectorOpExists:
			c.namespaceLabels[r.Key] = c.namespaces[c.install.Namespace][r.Key]
		}
	}
	c.note("restrictions.nodeFeatureNamespaceSelector must match namespace %s, or the agents are ignored. The values and the steps see to that.", c.namespace)
}

func (c *conversion) worker(w *Workload) error {
	f, err := c.load(w, func(path string) ([]string, error) {
		_, warnings, err := config.Load(path, w.flags().value("options"), nil)
		return warnings, err
	})
	if err != nil {
		return err
	}
	// The owners are left to the chart: with NFD's, deleting the DaemonSet deletes the NodeFeatures.
	passed := []string{"options", "feature-sources", "label-sources", "no-publish-features", "no-publish"}
	v := c.common(w, append([]string{"owner-refs", "no-owner-refs", "feature-gates"}, passed...)...)
	v.ExtraArgs = append(v.ExtraArgs, w.flags().only(passed...)...)
	v.MountUsrSrc = w.onHost("/host-usr/src") == "/usr/src"

	featuresDir := path.Join(configDir, "features.d")
	for _, m := range w.container.VolumeMounts {
		volume := w.volume(m)
		if _, ok := within(featuresDir, m.MountPath); ok && w.onHost(m.MountPath) != path.Clean(m.MountPath) {
			c.note("%s fills %s from the volume %s. The agent mounts it over that path of the host, which must exist on every node.", w, m.MountPath, m.Name)
			m.MountPath = path.Join("/host", m.MountPath)
		} else if _, ok := within(custom.Dir, m.MountPath); !ok {
			continue
		}
		if v.ExtraVolumeMounts = append(v.ExtraVolumeMounts, m); slices.ContainsFunc(v.ExtraVolumes, func(o corev1.Volume) bool { return o.Name == m.Name }) {
			continue
		}
		if v.ExtraVolumes = append(v.ExtraVolumes, volume); volume.ConfigMap != nil {
			c.copies = append(c.copies, [2]string{w.Namespace, volume.ConfigMap.Name})
		} else if volume.HostPath == nil {
			c.block("%s reads %s from the volume %s. Give the agent whatever fills it.", w, m.MountPath, m.Name)
		}
	}
	v.Config, err = f.tree()
	c.values.Worker = v
	return err
}

func (c *conversion) updater(w *Workload) error {
	f, err := c.load(w, func(path string) ([]string, error) {
		warnings, err := yamlfile.LoadConfig(path, "", &topology.Config{})
		return texts(warnings), err
	})
	if err != nil {
		return err
	}
	all := w.flags()
	v := c.common(w, "sleep-interval", "watch-namespace", "pods-fingerprint", "kubelet-state-dir", "podresources-socket", "kubelet-config-uri")
	v.Enable, v.UpdateInterval, v.WatchNamespace = new(true), all.value("sleep-interval"), all.value("watch-namespace")
	if on, err := strconv.ParseBool(all.value("pods-fingerprint")); err == nil {
		v.PodSetFingerprint = &on
	}
	v.KubeletStateDir = w.onHost(cmp.Or(all.value("kubelet-state-dir"), "/host-var/lib/kubelet"))
	usual := path.Join(cmp.Or(v.KubeletStateDir, "/var/lib/kubelet"), "pod-resources/kubelet.sock")
	if socket := w.onHost(all.value("podresources-socket")); socket != usual {
		v.KubeletSocket = socket
	}
	if name, ok := strings.CutPrefix(all.value("kubelet-config-uri"), "file://"); ok {
		v.KubeletConfigPath = w.onHost(name)
	} else {
		v.ExtraArgs = append(v.ExtraArgs, all.only("kubelet-config-uri")...)
	}
	v.Config, err = f.tree()
	c.values.TopologyUpdater = v
	return err
}

func (c *conversion) collector(w *Workload) error {
	c.values.GC.Interval = w.flags().value("gc-interval")
	return nil
}
