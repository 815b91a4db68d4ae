// Package validate checks rules, groups and configuration files with no cluster. It finds faults with the
// programs' own engine, policy and loaders, and adds warnings of what is valid but unlikely to be meant.
package validate

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/brake"
	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/manifest"
	"earmark.dev/earmark/internal/policy"
	"earmark.dev/earmark/internal/rule"
)

// Options is what files are checked against.
type Options struct {
	Policy   *policy.Policy
	Language rule.Language
	// Named are the files that were asked for by name, each of which must be of a known sort.
	Named []string
}

// Report is the result of a check.
type Report struct {
	// Findings are in the order of their files and lines.
	Findings []manifest.Finding
	// Objects counts the objects, feature dumps and configurations that were checked, Rules their rules,
	// and Skipped the documents of other kinds.
	Objects, Rules, Skipped int
}

// Errors counts the findings that are not warnings.
func (r Report) Errors() (n int) {
	for _, f := range r.Findings {
		if !f.Warning {
			n++
		}
	}
	return n
}

type checker struct {
	Options
	Report
	// supplied holds the features of the NodeFeatures and dumps in the files.
	supplied map[string]bool
	// broken holds the files with a field that could not be read. A rule there lacks parts that its author did write.
	broken  map[string]bool
	program *rule.Program
}

// Check checks all that was read.
func Check(files *manifest.Files, options Options) Report {
	c := &checker{Options: options, supplied: map[string]bool{}, broken: map[string]bool{}}
	c.Findings, c.Objects = slices.Clone(files.Findings), len(files.Rules)+len(files.Features)
	for _, f := range files.Findings {
		c.broken[f.File] = c.broken[f.File] || !f.Warning
	}
	for _, f := range files.Features {
		for name := range feature.FromNFD(f.Object.Spec.Features) {
			c.supplied[name] = true
		}
		c.nodeFeatureLabels(f)
	}
	objects := make([]*rule.Object, len(files.Rules))
	for i, r := range files.Rules {
		objects[i] = rule.Compile(r.Source, c.Language)
	}
	c.program = rule.NewProgram(objects...)
	for i, r := range files.Rules {
		objectChecker{c, r, objects[i]}.check()
	}
	for _, doc := range files.Others {
		c.other(doc, files.Content[doc.File])
	}
	order := map[string]int{}
	for i, name := range slices.Backward(files.Names) {
		order[name] = i
	}
	slices.SortStableFunc(c.Findings, func(a, b manifest.Finding) int {
		return cmp.Or(order[a.File]-order[b.File], a.Line-b.Line,
			strings.Compare(a.Path, b.Path), strings.Compare(a.Message, b.Message))
	})
	c.Findings = slices.Compact(c.Findings)
	return c.Report
}

func (c *checker) note(findings ...manifest.Finding) { c.Findings = append(c.Findings, findings...) }

type objectChecker struct {
	*checker
	file   manifest.Rules
	object *rule.Object
}

func (c objectChecker) fail(path, format string, args ...any) {
	c.note(manifest.At(c.file.Document, path, format, args...))
}

func (c objectChecker) warn(path, format string, args ...any) {
	c.note(manifest.At(c.file.Document, path, format, args...).AsWarning())
}

func (c objectChecker) check() {
	if name := c.file.Name; name != "" && len(validation.IsDNS1123Subdomain(name)) > 0 {
		c.fail("metadata.name", "%q is not a name of lower-case letters, digits, '-' and '.'", name)
	}
	if _, err := brake.ParseLimit(c.file.Annotations[v1alpha1.BrakeLimitAnnotation]); err != nil {
		c.fail(rule.KeyPath("metadata.annotations", v1alpha1.BrakeLimitAnnotation), "%v", err)
	}
	for _, p := range c.object.Problems {
		c.note(c.file.Locate(p))
	}
	for _, use := range c.object.Uses {
		c.featureName(use)
	}
	for _, r := range c.object.Rules {
		c.Rules++
		if r.Spec.Name == "" {
			c.fail(r.Path()+".name", "is missing")
		}
		c.terms(r)
		c.outputs(r)
		if !c.broken[c.file.Document.File] {
			c.purpose(r)
		}
	}
}

// purpose warns of a rule that does nothing, or that disrupts every node.
func (c objectChecker) purpose(r *rule.Rule) {
	s := r.Spec
	disrupts := len(s.Taints)+len(s.Conditions) > 0
	outputs := len(s.Labels) + len(s.Annotations) + len(s.Vars) + len(s.ExtendedResources) + len(s.LabelsTemplate) + len(s.VarsTemplate) +
		len(s.LabelExpressions) + len(s.AnnotationExpressions) + len(s.VarExpressions) + len(s.ExtendedResourceExpressions)
	switch {
	case disrupts && len(s.MatchFeatures)+len(s.MatchAny)+len(s.When) == 0 && c.file.Spec.NodeSelector == nil:
		c.warn(r.Path(), "asks for nothing, so its taints and conditions go on every node")
	case !disrupts && outputs == 0 && c.object.Kind != rule.NodeFeatureGroup:
		c.warn(r.Path(), "gives nothing when it matches")
	}
}
