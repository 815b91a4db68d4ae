package cel

import (
	"math/bits"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/interpreter"

	"earmark.dev/earmark/internal/rule/pattern"
)

// costLimit is the API server's for one validation rule.
const costLimit = 1_000_000

// sortBy is the function behind the macro of that name.
const sortBy = "@sortByAssociatedKeys"

func costOptions(env *cel.Env, checked *cel.Ast) []cel.ProgramOption {
	// cel-go charges these by the square of a list's length, which refuses 700 devices. With no answer, costs is asked.
	var trackers []interpreter.CostTrackerOption
	functions := env.Functions()
	for _, name := range []string{"distinct", "sort", sortBy} {
		for _, overload := range functions[name].OverloadDecls() {
			trackers = append(trackers, interpreter.OverloadCostTracker(overload.ID(), func([]ref.Val, ref.Val) *uint64 { return nil }))
		}
	}
	return []cel.ProgramOption{cel.CostLimit(costLimit), cel.CostTracking(costs{}), cel.CostTrackerOptions(trackers...), markRounds(checked.NativeRep())}
}

// costs charges what CEL does not, or not by the work done.
type costs struct{}

func (costs) CallCost(function, _ string, args []ref.Val, result ref.Val) *uint64 {
	length := func(v ref.Val) uint64 {
		if list, ok := v.(traits.Lister); ok {
			return uint64(list.Size().(types.Int))
		}
		return 0
	}
	_, growing := result.(traits.MutableLister)
	switch text, isText := result.(types.String); {
	case function == bounded:
		return new(uint64(sizeOf(args[0], large) / (4 * valueSize)))
	case function == boundedPattern:
		return new(uint64(pattern.Size(string(text))))
	case function == "distinct":
		return new(1 + length(args[0])*(16+length(result))/16)
	case function == "sort" || function == sortBy:
		return new(1 + length(result)*uint64(bits.Len64(length(result))))
	case function == operators.Add && length(result) > 0 && !growing:
		return new(length(result)) // CEL joins lists for nothing, however long they get
	case function == operators.Add && isText:
		return new(1 + uint64(len(text)/10)) // which CEL leaves out where it could not tell the operands' types
	}
	return nil
}

// round is a loop's condition. cel-go's cost tracker stacks the values of each round and searches the stack at each
// step, so a loop's time would grow with its square. But for a call it drops the arguments and all above them, and
// the argument of a round is the round before.
type round struct {
	interpreter.InterpretableV2
	args []interpreter.InterpretableV2
}

func (round) Function() string                      { return "@round" }
func (round) OverloadID() string                    { return "@round" }
func (r round) Args() []interpreter.InterpretableV2 { return r.args }

func markRounds(tree *ast.AST) cel.ProgramOption {
	conditions := map[int64]bool{}
	for _, loop := range ast.MatchDescendants(ast.NavigateAST(tree), ast.KindMatcher(ast.ComprehensionKind)) {
		conditions[loop.AsComprehension().LoopCondition().ID()] = true
	}
	return cel.CustomDecoratorV2(func(step interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
		if conditions[step.ID()] {
			return round{step, []interpreter.InterpretableV2{step}}, nil
		}
		return step, nil
	})
}
