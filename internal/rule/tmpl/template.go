// Package tmpl runs the templates of rules within limits on steps, memory and output,
// and works out which keys a template could give without running it.
package tmpl

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"text/template"

	"github.com/Masterminds/sprig/v3"
)

const maxText = 64 << 10

// Data is what a template sees: the elements that matched, by domain and feature.
type Data map[string]map[string][]map[string]string

// Add appends to the elements of a feature such as "pci.device".
func (d Data) Add(feature string, elements []map[string]string) {
	domain, name, _ := strings.Cut(feature, ".")
	if d[domain] == nil {
		d[domain] = map[string][]map[string]string{}
	}
	d[domain][name] = append(d[domain][name], elements...)
}

// Template is a parsed template. It is safe for concurrent use.
type Template struct {
	keys     *keySet
	unstable []string

	// mu guards budget, which the template's functions are bound to.
	mu       sync.Mutex
	budget   budget
	compiled *template.Template
}

// Parse compiles a Go template with Sprig's functions.
func Parse(text string) (*Template, error) {
	if len(text) > maxText {
		return nil, fmt.Errorf("is %d bytes long, over the limit of %d", len(text), maxText)
	}
	available := sprig.TxtFuncMap()
	// These are built in, and named here so that they too are charged for what they make.
	maps.Copy(available, template.FuncMap{
		"print": fmt.Sprint, "printf": fmt.Sprintf, "println": fmt.Sprintln,
		"html": template.HTMLEscaper, "js": template.JSEscaper, "urlquery": template.URLQueryEscaper,
	})
	parsed, err := template.New("").Funcs(available).Parse(text)
	if err != nil {
		return nil, tidy(err)
	}
	s, err := surveyOf(parsed)
	if err != nil {
		return nil, err
	}
	t := &Template{keys: keysOf(parsed.Root, s.breaksLines), unstable: s.unstable()}
	funcs := t.budget.meters()
	for name := range s.functions {
		if f, ok := available[name]; ok {
			funcs[name] = t.budget.wrap(name, f)
		}
	}
	// A second template holds only the functions in use, and not all two hundred.
	t.compiled = template.New("").Option("missingkey=error").Funcs(funcs)
	for _, part := range parsed.Templates() {
		meter(part.Root)
		if _, err := t.compiled.AddParseTree(part.Name(), part.Tree); err != nil {
			return nil, tidy(err)
		}
	}
	return t, nil
}

// Unstable names the functions in use that can give different results for the same input.
func (t *Template) Unstable() []string { return t.unstable }

// Keys returns the keys that the template spells out in full.
func (t *Template) Keys() []string { return slices.Sorted(maps.Keys(t.keys.whole)) }

// Open reports whether the template can give keys other than Keys.
func (t *Template) Open() bool { return len(t.keys.prefixes) > 0 }

// Could reports whether some input could make the template give the key.
func (t *Template) Could(key string) bool { return t.keys.has(key) }

// Run executes the template once for each data, within one budget, and returns its key=value lines. Later keys win.
func (t *Template) Run(runs ...Data) (map[string]string, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.budget = newBudget()
	var out boundedText
	for _, data := range runs {
		if err := t.compiled.Execute(&out, data); err != nil {
			return nil, tidy(err)
		}
		out.text.WriteByte('\n')
	}
	values := map[string]string{}
	for line := range strings.Lines(out.text.String()) {
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		key, value, ok := strings.Cut(strings.Clone(line), "=")
		if !ok {
			return nil, fmt.Errorf("gave the line %.80q, which is not key=value", line)
		}
		if !t.keys.has(key) {
			return nil, fmt.Errorf("a line break in a value would add the key %.80q", key)
		}
		values[key] = value
	}
	return values, nil
}

var (
	position = regexp.MustCompile(`^template: :(\d+)(?::\d+)?: (?:executing "" )?`)
	weighed  = regexp.MustCompile(`\(` + weighFunc + ` ([^()]*)\)`)
)

// tidy drops from an error the template's name, which is empty, and the calls that metering added.
func tidy(err error) error {
	if limit, ok := errors.AsType[limitError](err); ok {
		return limit
	}
	text := position.ReplaceAllString(err.Error(), "line $1: ")
	return fmt.Errorf("%.500s", weighed.ReplaceAllString(text, "$1"))
}
