package toleration

import (
	"encoding/json"
	"unique"

	corev1 "k8s.io/api/core/v1"
)

// List is a pod's tolerations. Equal ones are stored once, as a DaemonSet's pods nearly all have the same.
type List struct{ text unique.Handle[string] }

// Pack returns the List of these tolerations.
func Pack(tolerations []corev1.Toleration) List {
	text, _ := json.Marshal(tolerations) // Strings and numbers always encode.
	return List{unique.Make(string(text))}
}

func (l List) unpack() (tolerations []corev1.Toleration) {
	_ = json.Unmarshal([]byte(l.text.Value()), &tolerations) // Pack wrote it.
	return tolerations
}
