package validate

import (
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	agent "earmark.dev/earmark/internal/agent/config"
	"earmark.dev/earmark/internal/manifest"
	"earmark.dev/earmark/internal/policy"
	"earmark.dev/earmark/internal/source/custom"
	topology "earmark.dev/earmark/internal/topology/config"
	"earmark.dev/earmark/internal/yamlfile"
)

// other checks a document that is no rule object. Its keys, or else its file's name, tell whose configuration it is.
func (c *checker) other(doc yamlfile.Value, content []byte) {
	if manifest.Text(doc, "kind") != "" {
		c.Skipped++
		return
	}
	name := filepath.Base(doc.File)
	switch {
	case doc.Kind() == yamlfile.List && isCustomRule(doc.Items()):
		rules, warnings, err := custom.Parse(doc)
		c.Rules += len(rules)
		c.fromLoader(doc, doc.File, warnings, err)
	case hasKeyOf[agent.Config](doc) || strings.Contains(name, "worker.conf"):
		config, warnings, err := agent.Load("", string(content), nil)
		c.Rules += len(config.CustomRules)
		c.fromLoader(doc, optionsName, warnings, err)
	case hasKeyOf[policy.Config](doc) || strings.Contains(name, "master.conf"):
		config := policy.DefaultConfig()
		c.decode(doc, &config)
		c.fromLoader(doc, optionsName, nil, config.Validate())
	case hasKeyOf[topology.Config](doc) || strings.Contains(name, "topology-updater.conf"):
		c.decode(doc, &topology.Config{})
	default:
		if c.Skipped++; doc.File == manifest.StdinName || slices.Contains(c.Named, doc.File) {
			c.note(manifest.At(doc, "", "is neither an object with a kind, a feature dump, a list of custom rules nor a configuration file with a known key; earmark labels checks features.d"))
		}
		return
	}
	c.Objects++
}

func isCustomRule(items []yamlfile.Value) bool {
	return slices.ContainsFunc(items, func(v yamlfile.Value) bool {
		return slices.ContainsFunc(v.Fields(), func(f yamlfile.Field) bool { return f.Key == "labels" || strings.HasPrefix(f.Key, "match") })
	})
}

// hasKeyOf reports whether a key at the top of doc is one of Config's.
func hasKeyOf[Config any](doc yamlfile.Value) bool {
	unused, _ := doc.Decode(new(Config), yamlfile.Options{IgnoreCase: true})
	unknown := map[yamlfile.Position]bool{}
	for _, w := range unused {
		unknown[w.Position] = true
	}
	return slices.ContainsFunc(doc.Fields(), func(f yamlfile.Field) bool { return !unknown[f.Value.Position] })
}

func (c *checker) decode(doc yamlfile.Value, into any) {
	unused, err := doc.Decode(into, yamlfile.Options{IgnoreCase: true})
	c.note(manifest.FindingsOf(err, doc.Position)...)
	for _, w := range unused {
		c.note(manifest.Finding{Position: w.Position, Message: w.Cause(), Warning: true})
	}
}

// optionsName is what the loaders call a configuration that they are given as text.
const optionsName = "-options"

// loaderMessage is what follows the file's name in a loader's message: a line, a path and the cause.
var loaderMessage = regexp.MustCompile(`(?s)^(?::(\d+))?(?:: )?(?:([\w\[](?:[^\s"]|"[^"]*")*): )?(.*)$`)

// fromLoader notes the messages of a loader that called the file name.
func (c *checker) fromLoader(doc yamlfile.Value, name string, warnings []string, err error) {
	locate := func(text string) manifest.Finding {
		parts := loaderMessage.FindStringSubmatch(strings.TrimPrefix(text, name))
		finding := manifest.At(doc, parts[2], "%s", parts[3])
		if line, err := strconv.Atoi(parts[1]); err == nil {
			finding.Line = line
		}
		return finding
	}
	for _, w := range warnings {
		c.note(locate(w).AsWarning())
	}
	for _, f := range manifest.FindingsOf(err, yamlfile.Position{}) {
		if f.File == "" {
			f = locate(f.Message)
		}
		f.File = doc.File
		c.note(f)
	}
}
