package ledger

import (
	"strings"
	"time"

	"earmark.dev/earmark/internal/nodeplan"
	"earmark.dev/earmark/internal/policy"
)

// formatVersion changes only with a migration in Read; see docs/architecture.md.
const formatVersion = 1

// Memory is what must survive a restart, apart from the keys.
type Memory struct {
	// Reported is set once the node's own NodeFeature has been seen whole. From then on its absence holds labels.
	Reported bool `json:"reported,omitzero"`
	// Inherited is set on a Node that NFD labelled, until Reported is. Its next labelling is not its first.
	Inherited bool `json:"inherited,omitzero"`
	// AgentSince is when Earmark's agent took over from a leftover object of NFD's worker, which no longer counts.
	AgentSince time.Time `json:"agentSince,omitzero"`
	HeldSince  time.Time `json:"heldSince,omitzero"`
	// Vendors are the other NodeFeatures that have spoken for the node.
	Vendors map[Source]Vendor `json:"vendors,omitempty"`
	// MatchedSince is when each rule that waits out a delay began to match.
	MatchedSince map[Source]time.Time `json:"matchedSince,omitempty"`
	// Applied lists the rules with a delay or with vars that applied when they could last be told.
	// Other rules may rest on one that leaves no key.
	Applied []Source `json:"applied,omitempty"`
	// Disrupted and Stripped are when each source last passed the brake, for taints or conditions and for label removal.
	Disrupted map[Source]time.Time `json:"disrupted,omitempty"`
	Stripped  map[Source]time.Time `json:"stripped,omitempty"`
	// CRDs has the creation time, in Unix seconds, of the CRD of each kind of source in use.
	// It tells an object that was deleted from one that went with its CRD.
	CRDs map[Origin]int64 `json:"crds,omitempty"`
}

// Vendor is what is remembered of another writer's NodeFeature.
type Vendor struct {
	Features []string `json:"features,omitempty"`
	// RemoveAfter is set once the object has gone.
	RemoveAfter time.Time `json:"removeAfter,omitzero"`
}

// record is the annotation's JSON.
type record struct {
	Version int `json:"v"`
	// Sum is the checksum of the tracking annotations. While it holds, a tracked key that From lacks is built in;
	// otherwise NFD has written since, and such a key is adopted.
	Sum  uint32              `json:"sum"`
	From map[Source][]string `json:"from,omitempty"`
	// Displaced has the text, reason and message that someone else had given a key.
	Displaced map[string][3]string `json:"displaced,omitempty"`
	Memory
}

// kindLetters has a letter for each nodeplan.Kind.
const kindLetters = "latrc"

// keyText is a kind's letter, a colon and the name. The default domain is left out, and a bare name starts with a slash.
func keyText(key nodeplan.Key) string {
	name, prefixed := strings.CutPrefix(key.Name, policy.DefaultPrefix)
	if !prefixed && isBare(key) {
		name = "/" + name
	}
	return kindLetters[key.Kind:key.Kind+1] + ":" + name
}

func parseKey(text string) (nodeplan.Key, bool) {
	letter, name, _ := strings.Cut(text, ":")
	kind := strings.Index(kindLetters, letter)
	if len(letter) != 1 || kind < 0 {
		return nodeplan.Key{}, false
	}
	if bare, ok := strings.CutPrefix(name, "/"); ok {
		return nodeplan.Key{Kind: nodeplan.Kind(kind), Name: bare}, true
	}
	return nodeplan.Key{Kind: nodeplan.Kind(kind), Name: withDomain(name)}, true
}

func isBare(key nodeplan.Key) bool { return !strings.Contains(key.Name, "/") }

func withDomain(name string) string {
	if strings.Contains(name, "/") {
		return name
	}
	return policy.DefaultPrefix + name
}
