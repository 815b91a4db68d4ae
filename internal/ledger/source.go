package ledger

import (
	"fmt"
	"strings"
)

// Source is what gave a key: "agent", "agent/<origin>", "nf/<namespace>/<name>", "nfr/<object>/<rule>",
// "nr/<object>/<rule>" or "adopted". This text is stored on Nodes.
type Source string

// Origin is the first part of a Source.
type Origin string

// The origins. The three kinds of object go by their short names.
const (
	FromAgent       Origin = "agent"
	FromNodeFeature Origin = "nf"
	FromFeatureRule Origin = "nfr"
	FromNodeRule    Origin = "nr"
	FromNFD         Origin = "adopted"
)

const (
	// Builtin is the agent's built-in labels.
	Builtin = Source(FromAgent)
	// Adopted is a key that NFD wrote, and that no source has been seen to give since.
	Adopted = Source(FromNFD)
)

// Source joins the origin and the parts of a name.
func (o Origin) Source(parts ...string) Source {
	return Source(string(o) + "/" + strings.Join(parts, "/"))
}

// IsRule reports whether the origin is a kind of rule.
func (o Origin) IsRule() bool { return o == FromFeatureRule || o == FromNodeRule }

// Split returns the origin and the rest.
func (s Source) Split() (Origin, string) {
	origin, rest, _ := strings.Cut(string(s), "/")
	return Origin(origin), rest
}

// Object is a rule's source without the rule's name.
func (s Source) Object() Source {
	origin, rest := s.Split()
	object, _, _ := strings.Cut(rest, "/")
	return s[:min(len(s), len(origin)+1+len(object))]
}

// Describe names the source for people.
func (s Source) Describe() string {
	origin, rest := s.Split()
	object, rule, _ := strings.Cut(rest, "/")
	switch {
	case s == Builtin:
		return "the agent"
	case s == Adopted:
		return "NFD"
	case origin == FromAgent:
		return "the agent's " + rest
	case origin == FromNodeFeature:
		return "NodeFeature " + rest
	case origin == FromFeatureRule:
		return fmt.Sprintf("NodeFeatureRule %s, rule %q", object, rule)
	case origin == FromNodeRule:
		return fmt.Sprintf("NodeRule %s, rule %q", object, rule)
	}
	return string(s)
}
