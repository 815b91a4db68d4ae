// Package report is the wire format between agents and their readers: a NodeFeature, its annotations,
// and the FeatureSets that it refers to.
package report

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strings"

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
	// Origins name the labels that are held if the report lacks them. See Covers.
	Origins []string `json:"origins,omitempty"`
	Reason  string   `json:"reason"`
}

// Covers reports whether labels of that origin could not be told. Origins are prefixes, except that
// the name of one file or rule does not cover a longer name.
func (u Unreadable) Covers(origin string) bool {
	return slices.ContainsFunc(u.Origins, func(prefix string) bool {
		if strings.Contains(prefix, "/") && !strings.HasSuffix(prefix, "/") {
			return origin == prefix
		}
		return strings.HasPrefix(origin, prefix)
	})
}

// Equal reports whether both say the same.
func (r Report) Equal(o Report) bool {
	return r.Features.Equal(o.Features) && maps.Equal(r.Labels, o.Labels) && maps.Equal(r.Origins, o.Origins) &&
		slices.EqualFunc(r.Unreadable, o.Unreadable, func(a, b Unreadable) bool {
			return a.Reason == b.Reason && slices.Equal(a.Features, b.Features) && slices.Equal(a.Origins, b.Origins)
		})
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
