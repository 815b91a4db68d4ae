package policy

import (
	"encoding/json"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	earmark "earmark.dev/earmark/api/v1alpha1"
)

// Settings is all that shapes a controller's decisions, from its file, its flags and its environment.
// The leader publishes it, so that commands evaluate exactly as it does.
type Settings struct {
	Config            Config `json:"config"`
	Namespace         string `json:"namespace"`
	Instance          string `json:"instance,omitempty"`
	DisableAutoPrefix bool   `json:"disableAutoPrefix,omitempty"`
	NoGroups          bool   `json:"noGroups,omitempty"`
	// AwaitTolerations withholds a NoExecute taint until Earmark's own pods tolerate it.
	AwaitTolerations bool   `json:"awaitTolerations,omitempty"`
	Version          string `json:"version"`
}

const settingsKey = "settings.json"

// Scoped puts an instance's name before a name that each instance needs for itself.
func Scoped(instance, name string) string {
	if instance == "" {
		return name
	}
	return instance + "." + name
}

// Lease names the controller's Lease. It is NFD's, so that the two cannot both lead in one namespace.
func (s Settings) Lease() string {
	return Scoped(strings.ToLower(s.Instance), "nfd-master.nfd.kubernetes.io")
}

// ConfigMap is the published form.
func (s Settings) ConfigMap() (*corev1.ConfigMap, error) {
	text, err := json.MarshalIndent(s, "", "  ")
	return &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: s.Namespace, Name: Scoped(s.Instance, "earmark-effective-config"),
			Labels: map[string]string{earmark.ComponentLabel: earmark.ComponentEffectiveConfig},
		},
		Data: map[string]string{settingsKey: string(text)},
	}, err
}

// FromConfigMap reads the published form.
func FromConfigMap(m *corev1.ConfigMap) (Settings, error) {
	s := Settings{Config: DefaultConfig()}
	if err := json.Unmarshal([]byte(m.Data[settingsKey]), &s); err != nil {
		return Settings{}, fmt.Errorf("ConfigMap %s/%s, key %s: %w", m.Namespace, m.Name, settingsKey, err)
	}
	return s, nil
}
