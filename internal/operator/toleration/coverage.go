package toleration

import corev1 "k8s.io/api/core/v1"

// coverage indexes a pod's tolerations by key and effect, where "" stands for any.
type coverage map[Taint]ruling

// ruling is the first toleration of a key and effect that settles whether the pod stays.
type ruling struct {
	position int
	lasts    bool
}

func coverageOf(tolerations []corev1.Toleration) coverage {
	c := make(coverage, len(tolerations))
	for i, t := range tolerations {
		// One that lasts but takes only some values leaves the rest to those after it.
		settles := t.TolerationSeconds != nil || t.Operator == corev1.TolerationOpExists
		if _, earlier := c[Taint{t.Key, t.Effect}]; settles && !earlier {
			c[Taint{t.Key, t.Effect}] = ruling{i, t.TolerationSeconds == nil}
		}
	}
	return c
}

// covers reports whether a taint is tolerated for good, whatever its value. Eviction follows the first toleration that matches.
func (c coverage) covers(t Taint) bool {
	first := ruling{position: -1}
	for _, pattern := range [...]Taint{t, {Key: t.Key}, {Effect: t.Effect}, {}} {
		if r, ok := c[pattern]; ok && (first.position < 0 || r.position < first.position) {
			first = r
		}
	}
	return first.lasts
}
