package migrate

import (
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// within returns a path as seen from a folder, which is "" for the folder itself.
func within(folder, name string) (string, bool) {
	rest, ok := strings.CutPrefix(path.Clean(name)+"/", path.Clean(folder)+"/")
	return strings.TrimSuffix(rest, "/"), ok
}

func (w *Workload) volume(m corev1.VolumeMount) corev1.Volume {
	// The API server accepts no mount without its volume.
	return w.pod.Spec.Volumes[slices.IndexFunc(w.pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == m.Name })]
}

// locate returns the volume that holds a path of the container, and the path in that volume.
func (w *Workload) locate(name string) (volume corev1.Volume, inside string, found bool) {
	longest := -1
	for _, m := range w.container.VolumeMounts {
		if rest, ok := within(m.MountPath, name); ok && len(m.MountPath) > longest {
			longest, volume, inside = len(m.MountPath), w.volume(m), path.Join(m.SubPath, rest)
		}
	}
	return volume, inside, longest >= 0
}

// onHost returns the host's path for one of the container, or "".
func (w *Workload) onHost(name string) string {
	if volume, inside, _ := w.locate(name); volume.HostPath != nil {
		return path.Join(volume.HostPath.Path, inside)
	}
	return ""
}
