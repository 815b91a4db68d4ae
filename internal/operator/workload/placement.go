package workload

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	earmark "earmark.dev/earmark/api/v1alpha1"
)

const controlPlane = "node-role.kubernetes.io/control-plane"

func tolerate(key string, effect corev1.TaintEffect) corev1.Toleration {
	return corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists, Effect: effect}
}

// nodeTolerations let a pod onto any node, as NFD's worker is. Only NoExecute taints need more.
func nodeTolerations(own []corev1.Toleration) []corev1.Toleration {
	return append([]corev1.Toleration{
		tolerate(earmark.UndiscoveredTaint, ""), tolerate("", corev1.TaintEffectNoSchedule), tolerate("", corev1.TaintEffectPreferNoSchedule),
	}, own...)
}

// survivalTolerations keep a pod from being evicted by any rule, yet let it leave a dead node.
// Eviction follows the first toleration that matches, so the bounded ones precede the catch-all.
func survivalTolerations() []corev1.Toleration {
	bounded := func(key string, seconds int64) corev1.Toleration {
		t := tolerate(key, corev1.TaintEffectNoExecute)
		t.TolerationSeconds = &seconds
		return t
	}
	return []corev1.Toleration{
		bounded(corev1.TaintNodeNotReady, 60), bounded(corev1.TaintNodeUnreachable, 60), bounded(corev1.TaintNodeOutOfService, 0),
		tolerate(earmark.UndiscoveredTaint, ""), tolerate("", corev1.TaintEffectNoExecute),
	}
}

func controllerTolerations(own []corev1.Toleration) []corev1.Toleration {
	keyed, catchAll := []corev1.Toleration{tolerate(controlPlane, corev1.TaintEffectNoSchedule)}, []corev1.Toleration{}
	for _, t := range own {
		if t.Key == "" {
			catchAll = append(catchAll, t)
		} else {
			keyed = append(keyed, t)
		}
	}
	return slices.Concat(keyed, survivalTolerations(), catchAll)
}

func controlPlaneAffinity() *corev1.Affinity {
	return &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{PreferredDuringSchedulingIgnoredDuringExecution: []corev1.PreferredSchedulingTerm{{
		Weight:     1,
		Preference: corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{{Key: controlPlane, Operator: corev1.NodeSelectorOpExists}}},
	}}}}
}

// lastResortAffinity steers a pod that tolerates cordons away from its predecessor, and towards healthy nodes.
func lastResortAffinity(own *metav1.LabelSelector) *corev1.Affinity {
	beside := func(key, value string, namespaces ...string) corev1.WeightedPodAffinityTerm {
		return corev1.WeightedPodAffinityTerm{Weight: 100, PodAffinityTerm: corev1.PodAffinityTerm{
			TopologyKey: corev1.LabelHostname, Namespaces: namespaces, LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{key: value}},
		}}
	}
	return &corev1.Affinity{
		PodAntiAffinity: &corev1.PodAntiAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{TopologyKey: corev1.LabelHostname, LabelSelector: own}},
		},
		PodAffinity: &corev1.PodAffinity{PreferredDuringSchedulingIgnoredDuringExecution: []corev1.WeightedPodAffinityTerm{
			beside(earmark.ComponentLabel, earmark.ComponentController), beside("k8s-app", "kube-dns", metav1.NamespaceSystem),
		}},
	}
}
