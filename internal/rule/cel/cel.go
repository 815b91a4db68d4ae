// Package cel is the expression language of NodeRules: CEL, with each built-in feature as a typed variable.
package cel

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/ext"
	"github.com/google/cel-go/interpreter"

	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/feature/catalog"
	"earmark.dev/earmark/internal/rule"
)

const (
	maxSource = 16 << 10
	maxResult = 32 << 10
)

type language struct{ env func() (*cel.Env, error) }

// New returns the language. It does no work until an expression is compiled.
func New() rule.Language { return language{sync.OnceValues(newEnv)} }

func newEnv() (*cel.Env, error) {
	options := []cel.EnvOption{
		cel.ParserExpressionSizeLimit(maxSource),
		cel.CrossTypeNumericComparisons(true),
		cel.OptionalTypes(),
		cel.ASTValidators(cel.ValidateRegexLiterals()),
		ext.Strings(ext.StringsMaxPrecision(20)), ext.Lists(ext.ListsVersion(3), ext.ListsMaxRangeSize(10_000)), ext.Math(), ext.Bindings(), ext.TwoVarComprehensions(),
	}
	for _, f := range catalog.All() {
		options = append(options, cel.Variable(f.Name, shapeOf(f.Kinds).celType()))
	}
	return cel.NewEnv(slices.Concat(options, vendorOptions(), libraryOptions(), boundOptions())...)
}

// Compile type-checks an expression. Its errors give the line and column.
func (l language) Compile(text string, want rule.Want) (rule.Expression, error) {
	env, err := l.env()
	if err != nil {
		return nil, err
	}
	parsed, issues := env.Parse(text)
	if issues.Err() != nil {
		return nil, describe(issues, text)
	}
	if vendors := vendorVariables(parsed.NativeRep()); len(vendors) > 0 {
		if env, err = env.Extend(vendors...); err != nil {
			return nil, err
		}
	}
	checked, issues := env.Check(parsed)
	if issues.Err() != nil {
		return nil, describe(issues, text)
	}
	if err := checkType(checked.OutputType(), want); err != nil {
		return nil, err
	}
	x := &expression{want: want, ast: checked}
	if err := cmp.Or(x.checkOrdering(), x.findReads()); err != nil {
		return nil, err
	}
	x.program, err = env.Program(checked, append(costOptions(env, checked), cel.OptimizeRegex(interpreter.MatchesRegexOptimization))...)
	if err != nil {
		return nil, err
	}
	return x, nil
}

func describe(issues *cel.Issues, text string) error {
	first := issues.Errors()[0]
	message := strings.TrimSuffix(first.Message, " (in container '')")
	if strings.HasPrefix(message, "undeclared reference") && first.Location.Line() > 0 {
		line := []rune(strings.Split(text, "\n")[first.Location.Line()-1])
		message += suggestFeature(string(line[min(first.Location.Column(), len(line)):]))
	}
	if strings.HasSuffix(message, "applied to '(string, int)'") || strings.HasSuffix(message, "applied to '(int, string)'") {
		message += "; a feature's values are text, so convert one with int()"
	}
	if first.Location.Line() < 1 {
		return errors.New(message)
	}
	return fmt.Errorf("line %d, column %d: %s", first.Location.Line(), first.Location.Column()+1, message)
}

func checkType(t *cel.Type, want rule.Want) error {
	switch kind := t.Kind(); {
	case kind == types.DynKind || kind == types.BoolKind:
		return nil
	case want == rule.WantBool:
		return fmt.Errorf("must be true or false, but has the type %s", t)
	case kind == types.StringKind || kind == types.IntKind || kind == types.UintKind || kind == types.DoubleKind,
		t.IsExactType(orderedType(versionName)) || t.IsExactType(orderedType(quantityName)):
		return nil
	}
	return fmt.Errorf("must be a string, number, bool, version or quantity, but has the type %s", t)
}

type expression struct {
	want    rule.Want
	ast     *cel.Ast
	program cel.Program
	// variables has an entry for each of reads.
	variables []variable
	reads     []rule.Read
}

func (x *expression) Reads() []rule.Read { return x.reads }

func (x *expression) Eval(sets []*feature.Set) (string, error) {
	values := make(map[string]any, len(sets))
	for i, v := range x.variables {
		values[v.name] = v.shape.value(sets[i])
	}
	result, _, err := x.program.Eval(values)
	if _, over := errors.AsType[interpreter.EvalCancelledError](err); over {
		return "", errors.New("stopped: it passed the cost limit")
	} else if located, ok := errors.AsType[*types.Err](err); ok {
		return "", x.errorAt(located.NodeID(), "%.300s", located.Error())
	} else if err != nil {
		return "", err
	}
	if err := checkType(result.Type().(*types.Type), x.want); err != nil {
		return "", err
	}
	return asText(result)
}

func (x *expression) errorAt(id int64, format string, args ...any) error {
	err := fmt.Errorf(format, args...)
	if at := x.ast.NativeRep().SourceInfo().GetStartLocation(id); at.Line() > 0 {
		return fmt.Errorf("line %d, column %d: %w", at.Line(), at.Column()+1, err)
	}
	return err
}

func asText(v ref.Val) (string, error) {
	if number, ok := v.(types.Double); ok {
		if f := float64(number); !math.IsInf(f, 0) && !math.IsNaN(f) {
			return strconv.FormatFloat(f, 'f', -1, 64), nil
		}
		return "", fmt.Errorf("gave %v, which is not a number", number)
	}
	text := fmt.Sprint(v.ConvertToType(types.StringType).Value())
	if len(text) > maxResult {
		return "", fmt.Errorf("gave %d bytes, over the limit of %d", len(text), maxResult)
	}
	return text, nil
}
