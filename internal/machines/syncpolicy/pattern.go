package syncpolicy

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// item is one pattern of a line: a comma ends it, unless that is escaped or inside braces or brackets.
var item = regexp.MustCompile(`^(?:\\.|\{[^}]*\}|\[[^\]]*\]|[^,])*`)

// Patterns choose keys. Each is an unanchored regular expression. It is a flag.Value.
type Patterns []*regexp.Regexp

// Set adds the patterns in a text, which has one to a line, or several with commas between them.
func (p *Patterns) Set(text string) error {
	for line := range strings.Lines(text) {
		if strings.TrimSpace(line) == "" {
			continue
		}
		for more := true; more; {
			pattern := item.FindString(line)
			compiled, err := compile(strings.TrimSpace(pattern))
			if err != nil {
				return err
			}
			*p = append(*p, compiled)
			line, more = strings.CutPrefix(line[len(pattern):], ",")
		}
	}
	return nil
}

func compile(pattern string) (*regexp.Regexp, error) {
	if pattern == "" {
		return nil, errors.New("a pattern is empty, and would match every key; look for a stray comma")
	}
	// A list written as JSON or YAML is a valid expression too, and one that means something quite different.
	if strings.ContainsFunc(pattern, func(r rune) bool { return r <= ' ' || r > '~' || r == '"' || r == '\'' }) {
		return nil, fmt.Errorf("pattern %q has a space, a quote or another character that no key has; write one bare pattern to a line", pattern)
	}
	compiled, err := regexp.Compile(pattern)
	if err != nil {
		return nil, fmt.Errorf("pattern %q: %w", pattern, err)
	}
	return compiled, nil
}

// String gives the patterns in a form that Set reads.
func (p *Patterns) String() string { return strings.Join(p.texts(), ",") }

func (p Patterns) texts() []string {
	var texts []string
	for _, pattern := range p {
		texts = append(texts, pattern.String())
	}
	return texts
}

// match returns the first pattern that matches the key, or "".
func (p Patterns) match(key string) string {
	for _, pattern := range p {
		if pattern.MatchString(key) {
			return pattern.String()
		}
	}
	return ""
}

// matchesAll reports whether a pattern matches keys that have nothing in common.
func matchesAll(pattern *regexp.Regexp) bool {
	return pattern.MatchString("example.com/rack") && pattern.MatchString("x-k8s.io/unit")
}
