// Package report is the wire format between agents and their readers: a NodeFeature, its annotations,
// and the FeatureSets that it refers to.
package report

import (
	"crypto/sha256"
	"encoding/hex"

	"earmark.dev/earmark/internal/feature"
)

// Report is all that an agent says about its node.
type Report struct {
	Features feature.Map
	// Labels has built-in keys with their domain, and those of files and custom rules as they were written.
	Labels map[string]string
	// Origins maps each label that is not built in to FileOrigin or CustomOrigin plus a name.
	Origins    map[string]string
	Unreadable []Unreadable
}

// Prefixes of a label's origin. The origin of a built-in label is its name without the domain.
const (
	FileOrigin   = "features.d/"
	CustomOrigin = "custom/"
)

// Unreadable is one thing that an agent could not tell.
type Unreadable struct {
	// Features are not to be trusted, though the report may still carry their last good value.
	Features []string `json:"features,omitempty"`
	// Origins are prefixes. A label whose origin starts with one is held if the report lacks it.
	Origins []string `json:"origins,omitempty"`
	Reason  string   `json:"reason"`
}

// maxLabelValue is Kubernetes' limit; Node names may be longer.
const maxLabelValue = 63

// NodeLabel is the value of the nfd.node.kubernetes.io/node-name label for a node: its name, or a hash
// if the name is too long for a label. An object with such a hash is for the node that it is named after.
func NodeLabel(node string) string {
	if len(node) <= maxLabelValue {
		return node
	}
	// The underscore cannot occur in a Node's name, so the hash names no other node.
	return "long_" + digest(node)
}

// digest is 160 bits of SHA-256.
func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:20])
}
