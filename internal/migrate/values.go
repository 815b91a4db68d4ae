package migrate

import corev1 "k8s.io/api/core/v1"

// Values is the part of the chart's values that NFD's settings can decide.
type Values struct {
	Image           Image           `json:"image,omitzero"`
	FeatureGates    map[string]bool `json:"featureGates,omitempty"`
	Master          Component       `json:"master,omitzero"`
	GC              Component       `json:"gc,omitzero"`
	Worker          Component       `json:"worker,omitzero"`
	TopologyUpdater Component       `json:"topologyUpdater,omitzero"`
}

// Image is Earmark's image.
type Image struct {
	Repository string `json:"repository"`
	Tag        string `json:"tag,omitempty"`
	Digest     string `json:"digest,omitempty"`
}

// Component is one section of the values.
type Component struct {
	Enable            *bool                `json:"enable,omitempty"`
	Config            tree                 `json:"config,omitempty"`
	ExtraArgs         []string             `json:"extraArgs,omitempty"`
	ExtraEnvs         []corev1.EnvVar      `json:"extraEnvs,omitempty"`
	ExtraVolumes      []corev1.Volume      `json:"extraVolumes,omitempty"`
	ExtraVolumeMounts []corev1.VolumeMount `json:"extraVolumeMounts,omitempty"`
	NodeSelector      map[string]string    `json:"nodeSelector,omitempty"`
	Affinity          *corev1.Affinity     `json:"affinity,omitempty"`
	Tolerations       []corev1.Toleration  `json:"tolerations,omitempty"`
	TolerateAllTaints *bool                `json:"tolerateAllTaints,omitempty"`
	PriorityClassName string               `json:"priorityClassName,omitempty"`
	Annotations       map[string]string    `json:"annotations,omitempty"`
	HostNetwork       bool                 `json:"hostNetwork,omitempty"`
	Port              int                  `json:"port,omitempty"`

	// The master's.
	Instance     string `json:"instance,omitempty"`
	ReplicaCount int32  `json:"replicaCount,omitempty"`
	// The collector's.
	Interval string `json:"interval,omitempty"`
	// The worker's.
	MountUsrSrc bool `json:"mountUsrSrc,omitempty"`
	// The topology updater's.
	UpdateInterval    string `json:"updateInterval,omitempty"`
	WatchNamespace    string `json:"watchNamespace,omitempty"`
	PodSetFingerprint *bool  `json:"podSetFingerprint,omitempty"`
	KubeletStateDir   string `json:"kubeletStateDir,omitempty"`
	KubeletSocket     string `json:"kubeletPodResourcesSockPath,omitempty"`
	KubeletConfigPath string `json:"kubeletConfigPath,omitempty"`
}
