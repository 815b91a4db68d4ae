package validate

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	nfd "sigs.k8s.io/node-feature-discovery/api/nfd/v1alpha1"

	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/feature/catalog"
	"earmark.dev/earmark/internal/rule"
	"earmark.dev/earmark/internal/yamlfile"
)

func (c objectChecker) featureName(use rule.Use) {
	if catalog.IsBuiltin(use.Feature) || c.supplied[use.Feature] {
		return
	}
	switch nearest := yamlfile.Nearest(use.Feature, catalog.Names()); {
	case nearest != "":
		c.warn(use.Path, "unknown feature %q; did you mean %q?", use.Feature, nearest)
	case !strings.Contains(use.Feature, "."):
		c.fail(use.Path, "%q is not of the form domain.feature", use.Feature)
	default:
		c.warn(use.Path, "unknown feature %q; only another program's NodeFeature could supply it", use.Feature)
	}
}

func noSuchElement(f catalog.Feature, element string) string {
	if nearest := yamlfile.Nearest(element, f.Elements); nearest != "" {
		return fmt.Sprintf("%s has no element %q; did you mean %q?", f.Name, element, nearest)
	}
	return fmt.Sprintf("%s has no element %q; it has %s", f.Name, element, strings.Join(f.Elements, ", "))
}

func (c objectChecker) terms(r *rule.Rule) {
	each := func(path string, terms nfd.FeatureMatcher) {
		for i, term := range terms {
			c.term(r, fmt.Sprintf("%s.matchFeatures[%d]", path, i), term)
		}
	}
	each(r.Path(), r.Spec.MatchFeatures)
	for i, branch := range r.Spec.MatchAny {
		path := fmt.Sprintf("%s.matchAny[%d]", r.Path(), i)
		if each(path, branch.MatchFeatures); len(branch.MatchFeatures) == 0 {
			c.warn(path, "has no matchFeatures, so it matches every node")
		}
	}
}

func (c objectChecker) term(r *rule.Rule, path string, term nfd.FeatureMatcherTerm) {
	needsOp := func(path string, x *nfd.MatchExpression) bool {
		if x != nil && x.Op == "" {
			c.fail(path+".op", "is missing")
		}
		return x == nil || x.Op == ""
	}
	if !needsOp(path+".matchName", term.MatchName) && term.MatchName.Op == nfd.MatchDoesNotExist {
		c.warn(path+".matchName.op", "never matches: matchName looks at the names that do exist")
	}
	if term.MatchExpressions == nil {
		return
	}
	f, builtin := catalog.Lookup(strings.ToLower(term.Feature))
	for element, x := range *term.MatchExpressions {
		at := rule.KeyPath(path+".matchExpressions", element)
		if needsOp(at, x) || !builtin {
			continue
		}
		if trap := trapIn(f, element, *x); trap != "" && (f.Name != loadedModule || !asksIfEnabled(r, element)) {
			c.warn(at, "%s", trap)
		}
		if f.Name == rule.Matched {
			c.order(r, at, element)
		}
	}
}

const loadedModule = "kernel.loadedmodule"

// asksIfEnabled reports whether the rule allows for a module that is built in.
func asksIfEnabled(r *rule.Rule, module string) bool {
	return slices.ContainsFunc(r.Spec.MatchAny, func(branch nfd.MatchAnyElem) bool {
		return slices.ContainsFunc(branch.MatchFeatures, func(t nfd.FeatureMatcherTerm) bool {
			return t.Feature == "kernel.enabledmodule" && t.MatchExpressions != nil && (*t.MatchExpressions)[module] != nil
		})
	})
}

var deviceID = regexp.MustCompile(`^(?:[0-9a-f]{4}|.*\$\{.*)$`)

// trapIn explains an expression that is valid, but does not do what it seems to.
func trapIn(f catalog.Feature, element string, x nfd.MatchExpression) string {
	onPresence := x.Op == nfd.MatchExists || x.Op == nfd.MatchDoesNotExist
	listed := x.Op == nfd.MatchIn || x.Op == nfd.MatchNotIn
	isFlag := f.Kinds&feature.KindFlags != 0 && !slices.Contains(f.Elements, element)
	isID := strings.HasSuffix(element, "vendor") || strings.HasSuffix(element, "device") || element == "class" && f.Name != "usb.device"
	switch {
	case element == "*":
		return "* is not a wildcard; matchName matches the names of elements"
	case !f.HasElement(element):
		return noSuchElement(f, element)
	case isFlag && !onPresence:
		return fmt.Sprintf("never matches: %s is a flag, which has no value; use Exists", element)
	case f.Name == loadedModule && strings.Contains(element, "-"):
		return fmt.Sprintf("the kernel lists this module as %s", strings.ReplaceAll(element, "-", "_"))
	case f.Name == loadedModule:
		return fmt.Sprintf("misses %s where it is built into the kernel; kernel.enabledmodule covers both", element)
	case f.Name == "kernel.config" && strings.HasPrefix(element, "CONFIG_"):
		return fmt.Sprintf("options are named without CONFIG_; write %s", strings.TrimPrefix(element, "CONFIG_"))
	case f.Name == "kernel.config" && (x.Op == nfd.MatchIsTrue || x.Op == nfd.MatchIsFalse):
		return `never matches: options have values such as y and m; use {op: In, value: ["y", "m"]}`
	case f.Name == "kernel.version" && element == "full" && x.Type == "" && (strings.HasPrefix(string(x.Op), "G") || strings.HasPrefix(string(x.Op), "L")):
		return "the full version is not an integer; add type: version"
	case listed && isID && (strings.HasPrefix(f.Name, "pci.") || f.Name == "usb.device"):
		if i := slices.IndexFunc(x.Value, func(v string) bool { return !deviceID.MatchString(v) }); i >= 0 {
			return fmt.Sprintf("no device has the %s %q: it is four hex digits in lower case, without 0x", element, x.Value[i])
		}
	}
	return ""
}

// order warns of a back-reference to a key that, in these files, only later rules give.
func (c objectChecker) order(reader *rule.Rule, path, key string) {
	earlier, later := c.program.Givers(reader, key)
	if len(earlier) > 0 {
		return
	}
	for _, r := range later {
		if _, isVar := r.Spec.Vars[key]; isVar || slices.Contains(r.LabelKeys(), key) {
			c.warn(path, "rule %q of %s gives this key, but runs later: objects run in the order of their names", r.Name, r.Object.Name)
			return
		}
	}
}
