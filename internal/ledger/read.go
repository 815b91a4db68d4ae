// Package ledger reads and writes the annotations that say which keys of a Node are the controller's:
// NFD's tracking annotations, in their exact format, and Earmark's record.
package ledger

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	nfd "sigs.k8s.io/node-feature-discovery/api/nfd/v1alpha1"

	earmark "earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/nodeplan"
	"earmark.dev/earmark/internal/policy"
)

// Ledger is one instance's account of a Node.
type Ledger struct {
	Owned nodeplan.Ownership
	// Sources has the sources of each owned key that is not simply built in.
	Sources map[nodeplan.Key][]Source
	Memory
}

// SourcesOf returns the sources of an owned key.
func (l Ledger) SourcesOf(key nodeplan.Key) []Source {
	if sources := l.Sources[key]; len(sources) > 0 {
		return sources
	}
	return []Source{Builtin}
}

// Names are one instance's annotations.
type Names struct {
	// Tracking is indexed by nodeplan.Kind. NFD has no conditions.
	Tracking     [nodeplan.Condition]string
	Record, Held string
	// obsolete were written by old versions of NFD.
	obsolete [2]string
}

// NamesFor returns the annotations of an instance; "" is the default one.
func NamesFor(instance string) Names {
	scoped := func(name string) string { return policy.Scoped(instance, name) }
	return Names{
		Tracking: [...]string{
			nodeplan.Label:      scoped(nfd.FeatureLabelsAnnotation),
			nodeplan.Annotation: scoped(nfd.FeatureAnnotationsTrackingAnnotation),
			nodeplan.Taint:      scoped(nfd.NodeTaintsAnnotation),
			nodeplan.Resource:   scoped(nfd.ExtendedResourceAnnotation),
		},
		Record: scoped(earmark.RecordAnnotation), Held: scoped(earmark.HeldAnnotation),
		obsolete: [...]string{scoped(nfd.MasterVersionAnnotation), scoped(nfd.WorkerVersionAnnotation)},
	}
}

// Instances lists the instances that have a record among a Node's annotations.
func Instances(annotations map[string]string) []string {
	var instances []string
	for name := range annotations {
		if name == earmark.RecordAnnotation {
			instances = append(instances, "")
		} else if instance, ok := strings.CutSuffix(name, "."+earmark.RecordAnnotation); ok {
			instances = append(instances, instance)
		}
	}
	slices.Sort(instances)
	return instances
}

// Read parses a Node's annotations. With no record, or a damaged one, the tracked keys are adopted.
// It fails only on a record from a later release, which must not be written over.
func (n Names) Read(annotations map[string]string) (Ledger, error) {
	r, err := n.readRecord(annotations)
	if err != nil {
		return Ledger{}, err
	}
	l := Ledger{Owned: make(nodeplan.Ownership, strings.Count(annotations[n.Tracking[nodeplan.Label]], ",")+1), Sources: r.sources(), Memory: r.Memory}
	var tracking [nodeplan.Condition]string
	for kind, name := range n.Tracking {
		tracking[kind] = annotations[name]
		l.readTracking(nodeplan.Kind(kind), tracking[kind])
	}
	if r.Version == 0 || r.Sum != checksum(tracking) {
		for key := range l.Owned {
			if l.Sources[key] == nil {
				l.Sources[key] = []Source{Adopted}
				l.Inherited = !l.Reported
			}
		}
	}
	for key := range l.Sources {
		// A list that lacks the key was rewritten by NFD, and is right. A list that is missing was lost.
		if _, tracked := l.Owned[key]; !tracked && key.Kind != nodeplan.Condition && tracking[key.Kind] != "" {
			delete(l.Sources, key)
			continue
		}
		claim := nodeplan.Claim{}
		if was, ok := r.Displaced[keyText(key)]; ok {
			claim.Displaced = &nodeplan.Value{Text: was[0], Reason: was[1], Message: was[2]}
		}
		l.Owned[key] = claim
	}
	return l, nil
}

// ReadMemory parses a record's text for its Memory alone. A record that cannot be read remembers nothing.
func ReadMemory(text string) Memory {
	var r struct {
		Version int `json:"v"`
		Memory
	}
	if text == "" || json.Unmarshal([]byte(text), &r) != nil || r.Version != formatVersion {
		return Memory{}
	}
	return r.Memory
}

func (n Names) readRecord(annotations map[string]string) (record, error) {
	text, ok := annotations[n.Record]
	if !ok {
		return record{}, nil
	}
	var r record
	if json.Unmarshal([]byte(text), &r) == nil && r.Version == formatVersion {
		return r, nil
	}
	var head struct {
		Version int `json:"v"`
	}
	if json.Unmarshal([]byte(text), &head) == nil && head.Version > formatVersion {
		return record{}, fmt.Errorf("annotation %s has format %d, and this release reads up to %d: upgrade Earmark", n.Record, head.Version, formatVersion)
	}
	return record{}, nil
}

func (r record) sources() map[nodeplan.Key][]Source {
	sources := make(map[nodeplan.Key][]Source, len(r.From))
	for source, keys := range r.From {
		for _, text := range keys {
			if key, ok := parseKey(text); ok {
				sources[key] = append(sources[key], source)
			}
		}
	}
	for _, list := range sources {
		slices.Sort(list)
	}
	return sources
}

// readTracking is lenient: NFD writes duplicates, and cannot tell a bare key from one in the default domain.
func (l Ledger) readTracking(kind nodeplan.Kind, list string) {
	for name := range strings.SplitSeq(list, ",") {
		if name = strings.TrimSpace(name); name == "" {
			continue
		}
		key := nodeplan.Key{Kind: kind, Name: name}
		if kind == nodeplan.Taint {
			head, effect, _ := strings.Cut(name, ":")
			taint, _, _ := strings.Cut(head, "=")
			key.Name = taint + ":" + effect
		} else if _, taken := l.Owned[key]; taken || l.Sources[key] == nil {
			key.Name = withDomain(name)
		}
		l.Owned[key] = nodeplan.Claim{}
	}
}

func checksum(tracking [nodeplan.Condition]string) uint32 {
	return crc32.ChecksumIEEE([]byte(strings.Join(tracking[:], "\n")))
}
