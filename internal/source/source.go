// Package source defines how a kind of hardware is discovered. Its subpackages each read one kind from a host root.
package source

import "earmark.dev/earmark/internal/feature"

// Source is one of the names in core.featureSources and core.labelSources.
type Source struct {
	Name   string
	Probes []Probe
}

// Probe reads the features that stand or fall together.
type Probe struct {
	// Features are all the names that Read can return.
	Features []string
	// Read returns the features that are present; the others are absent. An error means "could not tell" for all.
	// It may remember things between calls, so calls must not overlap.
	Read func() (feature.Map, error)

	// Labels derives built-in labels from what Read returned, named without "feature.node.kubernetes.io/". It may be nil.
	Labels func(feature.Map) map[string]string
	// LabelPrefixes cover every name that Labels can return, so that those labels are held when Read fails.
	LabelPrefixes []string

	// Subsystems are the kernel's device event subsystems that can change the answer.
	Subsystems []string
	// Refresh says when the probe is read again without an event.
	Refresh Refresh
}

// Refresh is how much a probe's answer can change with no device event.
type Refresh uint8

const (
	// Poll is read at every interval.
	Poll Refresh = iota
	// Once is not polled: it is read again only after an error, or an event in one of its Subsystems.
	Once
)
