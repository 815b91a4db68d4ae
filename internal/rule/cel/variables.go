package cel

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"

	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/feature/catalog"
	"earmark.dev/earmark/internal/rule"
	"earmark.dev/earmark/internal/yamlfile"
)

// shape is how an expression sees a feature, and the name of the macro that reads any feature that way.
type shape string

const (
	// asMap has the attributes, and each flag with the value "true".
	asMap  shape = "elements"
	asList shape = "instances"
)

func shapeOf(kinds feature.Kind) shape {
	if kinds&feature.KindInstances != 0 {
		return asList
	}
	return asMap
}

func (s shape) celType() *cel.Type {
	t := cel.MapType(cel.StringType, cel.StringType)
	if s == asList {
		return cel.ListType(t)
	}
	return t
}

func (s shape) value(set *feature.Set) ref.Val {
	if s == asList {
		instances := make([]ref.Val, len(set.Instances()))
		for i, instance := range set.Instances() {
			instances[i] = &setMap{attributes: instance}
		}
		return types.NewRefValList(types.DefaultTypeAdapter, instances)
	}
	return &setMap{attributes: set.Attributes(), set: set}
}

// variable is a feature in a shape. Its name is the feature's or, from a macro, <shape>:<feature>.
type variable struct {
	name, feature string
	shape         shape
}

func variableOf(e ast.Expr) (variable, bool) {
	if e.Kind() != ast.IdentKind {
		return variable{}, false
	}
	name := e.AsIdent()
	if s, f, ok := strings.Cut(name, ":"); ok {
		return variable{name, f, shape(s)}, true
	}
	f, ok := catalog.Lookup(strings.TrimPrefix(name, "."))
	return variable{f.Name, f.Name, shapeOf(f.Kinds)}, ok
}

// vendorOptions turns elements("vendor.x") and instances("vendor.x") into variables, so that what an
// expression reads is known before it runs.
func vendorOptions() []cel.EnvOption {
	macro := func(s shape) cel.Macro {
		return cel.GlobalMacro(string(s), 1, func(h cel.MacroExprFactory, _ ast.Expr, args []ast.Expr) (ast.Expr, *common.Error) {
			name, ok := stringLiteral(args[0])
			if !ok || name == "" {
				return nil, h.NewError(args[0].ID(), fmt.Sprintf(`%s takes a feature's name in quotes, as in %[1]s("vendor.feature")`, s))
			}
			return h.NewIdent(string(s) + ":" + name), nil
		})
	}
	return []cel.EnvOption{cel.Macros(macro(asMap), macro(asList))}
}

func stringLiteral(e ast.Expr) (string, bool) {
	if e.Kind() != ast.LiteralKind {
		return "", false
	}
	text, ok := e.AsLiteral().(types.String)
	return string(text), ok
}

func identifiers(tree *ast.AST) []ast.NavigableExpr {
	return ast.MatchDescendants(ast.NavigateAST(tree), ast.KindMatcher(ast.IdentKind))
}

func vendorVariables(tree *ast.AST) []cel.EnvOption {
	var options []cel.EnvOption
	for _, e := range identifiers(tree) {
		if v, ok := variableOf(e); ok {
			options = append(options, cel.Variable(v.name, v.shape.celType()))
		}
	}
	return options
}

// findReads lists the features in the checked expression and, where it names them, their elements.
func (x *expression) findReads() error {
	for _, e := range identifiers(x.ast.NativeRep()) {
		v, ok := variableOf(e)
		if !ok {
			continue
		}
		element, named := elementRead(e)
		if f, builtin := catalog.Lookup(v.name); builtin && named && v.shape == asMap && !f.HasElement(element) {
			return x.errorAt(e.ID(), "%s has no element %q; it has %s", f.Name, element, strings.Join(f.Elements, ", "))
		}
		i := slices.Index(x.variables, v)
		if i < 0 {
			i = len(x.variables)
			x.variables, x.reads = append(x.variables, v), append(x.reads, rule.Read{Feature: v.feature, Elements: []string{}})
		}
		if read := &x.reads[i]; !named {
			read.Elements = nil
		} else if read.Elements != nil {
			read.Elements = append(read.Elements, element)
		}
	}
	return nil
}

// elementRead recognises m.key, has(m.key), m["key"], "key" in m, and their optional forms.
func elementRead(m ast.NavigableExpr) (string, bool) {
	parent, ok := m.Parent()
	switch {
	case ok && parent.Kind() == ast.SelectKind:
		return parent.AsSelect().FieldName(), true
	case ok && parent.Kind() == ast.CallKind:
		switch call := parent.AsCall(); call.FunctionName() {
		case operators.Index, operators.OptIndex, operators.OptSelect:
			return stringLiteral(call.Args()[1])
		case bounded:
			return elementRead(parent)
		case operators.In:
			return stringLiteral(call.Args()[0])
		}
	}
	return "", false
}

var dottedName = regexp.MustCompile(`^\w+\.\w+`)

// suggestFeature helps with an unknown name at the start of text.
func suggestFeature(text string) string {
	name := dottedName.FindString(text)
	if name == "" {
		return ""
	}
	if nearest := yamlfile.Nearest(name, catalog.Names()); nearest != "" {
		return fmt.Sprintf("; did you mean %s?", nearest)
	}
	return fmt.Sprintf("; for a vendor's feature write elements(%q) or instances(%[1]q)", name)
}
