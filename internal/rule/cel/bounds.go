package cel

import (
	"fmt"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"

	"earmark.dev/earmark/internal/rule/pattern"
)

// CEL charges for a call only once it has returned, and lists can share their parts, so a cheap expression can
// make a value that one call never finishes with. Macros therefore pass the operands of such calls through bounded.
const bounded = "@bounded"

// boundedPattern does the same for a regular expression, by its pattern.Size.
const (
	boundedPattern = "@boundedPattern"
	maxPattern     = 10_000
)

// The sizes that operands may have, in bytes of text, with valueSize for each value.
const (
	valueSize = 16
	short     = 256 + valueSize
	medium    = 64 << 10
	large     = 1 << 20
)

func boundOptions() []cel.EnvOption {
	var macros []cel.Macro
	for name, limits := range map[string][]int{
		operators.Equals: {large, large}, operators.NotEquals: {large, large}, operators.In: {medium, large},
	} {
		macros = append(macros, cel.GlobalMacro(name, len(limits), bounding(name, limits)))
	}
	macros = append(macros, cel.GlobalMacro("matches", 2, bounding("matches", []int{medium, 4 * short})))
	// The first limit is the receiver's.
	for name, limits := range map[string][]int{
		"replace": {medium, short, short, short}, "join": {large / 8, short}, "split": {medium, short, short},
		"indexOf": {medium, short, short}, "lastIndexOf": {medium, short, short}, "matches": {medium, 4 * short},
		"format": {medium, large}, "distinct": {large / 8}, "flatten": {large, short}, "sort": {large},
		"reverse": {large}, "slice": {large, short, short}, "sum": {large},
	} {
		for args := range limits {
			macros = append(macros, cel.ReceiverMacro(name, args, bounding(name, limits)))
		}
	}
	t := cel.TypeParamType("T")
	return []cel.EnvOption{
		cel.Macros(macros...),
		cel.Function(bounded, cel.Overload(bounded, []*cel.Type{t, cel.IntType}, t, cel.BinaryBinding(func(v, limit ref.Val) ref.Val {
			if n := int(limit.(types.Int)); sizeOf(v, n) > n {
				return types.NewErr("%s", tooLarge(n))
			}
			return v
		}))),
		cel.Function(boundedPattern, cel.Overload(boundedPattern, []*cel.Type{cel.StringType}, cel.StringType, cel.UnaryBinding(checkPattern))),
	}
}

func checkPattern(v ref.Val) ref.Val {
	if text, ok := v.(types.String); ok && pattern.Size(string(text)) > maxPattern {
		return types.NewErr("with its repeats written out, this pattern is over its limit of %d characters", maxPattern)
	}
	return v
}

func tooLarge(limit int) string {
	return fmt.Sprintf("this operand is over its limit of %d bytes", limit)
}

func bounding(name string, limits []int) cel.MacroFactory {
	return func(h cel.MacroExprFactory, target ast.Expr, args []ast.Expr) (ast.Expr, *common.Error) {
		var operands []ast.Expr
		if target != nil {
			operands = append(operands, target)
		}
		operands = append(operands, args...)
		for i, e := range operands {
			if e.Kind() != ast.LiteralKind {
				operands[i] = h.NewCall(bounded, e, h.NewLiteral(types.Int(limits[i])))
			} else if sizeOf(e.AsLiteral(), limits[i]) > limits[i] {
				return nil, h.NewError(e.ID(), tooLarge(limits[i]))
			}
		}
		if name == "matches" {
			if e := operands[1]; e.Kind() != ast.LiteralKind {
				operands[1] = h.NewCall(boundedPattern, e)
			} else if err, over := checkPattern(e.AsLiteral()).(*types.Err); over {
				return nil, h.NewError(e.ID(), err.Error())
			}
		}
		if target != nil {
			return h.NewMemberCall(name, operands[0], operands[1:]...), nil
		}
		return h.NewCall(name, operands...), nil
	}
}

// sizeOf measures v as if it shared nothing, and gives up once it is past limit.
func sizeOf(v ref.Val, limit int) int {
	size := valueSize
	switch v := v.(type) {
	case *setMap: // input, which the expression did not make
	case types.String:
		size += len(v)
	case types.Bytes:
		size += len(v)
	case *types.Optional:
		if v.HasValue() {
			size += sizeOf(v.GetValue(), limit-size)
		}
	case traits.Iterable:
		entries, isMap := v.(traits.Mapper)
		for items := v.Iterator(); size <= limit && items.HasNext() == types.True; {
			item := items.Next()
			if size += sizeOf(item, limit-size); isMap {
				size += sizeOf(entries.Get(item), limit-size)
			}
		}
	}
	return size
}
