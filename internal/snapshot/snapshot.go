// Package snapshot is a cluster in a file, and a cluster made up from feature dumps, for commands that run offline.
package snapshot

import (
	"fmt"
	"io"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"earmark.dev/earmark/internal/cluster"
	"earmark.dev/earmark/internal/impact"
	"earmark.dev/earmark/internal/policy"
)

// Format changes when an earlier release could misread the file.
const Format = "earmark.dev/snapshot/v1"

// Snapshot is all that decisions and plans read, at one moment. It is saved with encoding/json, which
// Kubernetes' types are written for, and which keeps an empty selector.
type Snapshot struct {
	Format   string           `json:"format"`
	Taken    time.Time        `json:"taken"`
	Settings policy.Settings  `json:"settings"`
	Cluster  cluster.Contents `json:"cluster"`
	// Pods are the running pods of all namespaces.
	Pods []impact.Pod `json:"pods"`
	// Notes say what could not be read when it was taken.
	Notes []string `json:"notes,omitempty"`
}

// Read loads a saved Snapshot. name is for messages.
func Read(name string, in io.Reader) (*Snapshot, error) {
	s := &Snapshot{Settings: policy.Settings{Config: policy.DefaultConfig()}}
	if err := json.UnmarshalRead(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), s); err != nil {
		return nil, fmt.Errorf("%s is not a whole snapshot, as earmark snapshot writes: %w", name, err)
	}
	if s.Format != Format {
		return nil, fmt.Errorf("%s: format is %q, not %q; earmark snapshot writes one, and feature dumps go in --features", name, s.Format, Format)
	}
	return s, nil
}
