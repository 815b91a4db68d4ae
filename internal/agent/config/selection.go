package config

import (
	"fmt"
	"slices"
	"strings"

	"earmark.dev/earmark/internal/source/custom"
	"earmark.dev/earmark/internal/source/hardware"
	"earmark.dev/earmark/internal/source/local"
)

const all = "all"

// Selection chooses sources, from left to right: a name adds one, -name removes one, and "all" adds all but fake.
type Selection []string

// Has reports whether the source is chosen.
func (s Selection) Has(source string) bool {
	chosen := false
	for _, word := range s {
		switch word {
		case all:
			chosen = chosen || source != "fake"
		case source:
			chosen = true
		case "-" + source:
			chosen = false
		}
	}
	return chosen
}

func sourceNames() []string {
	known := []string{custom.Name, local.Name}
	for _, source := range hardware.Sources("", "", hardware.DefaultConfig()) {
		known = append(known, source.Name)
	}
	slices.Sort(known)
	return known
}

func (s Selection) check(key string) (warnings []string) {
	known := sourceNames()
	for _, word := range s {
		if word != all && !slices.Contains(known, strings.TrimPrefix(word, "-")) {
			warnings = append(warnings, fmt.Sprintf("%s: %q is not a source; the sources are %s", key, word, strings.Join(known, ", ")))
		}
	}
	return warnings
}
