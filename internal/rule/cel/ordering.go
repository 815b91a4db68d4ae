package cel

import (
	"regexp"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
)

var numeral = regexp.MustCompile(`^\d+(\.\d+)*([kKMGTP]i?)?$`)

// checkOrdering refuses gib >= "128", which is valid CEL and holds for "24".
func (x *expression) checkOrdering() error {
	for _, e := range ast.MatchDescendants(ast.NavigateAST(x.ast.NativeRep()), ast.KindMatcher(ast.CallKind)) {
		switch call := e.AsCall(); call.FunctionName() {
		case operators.Less, operators.LessEquals, operators.Greater, operators.GreaterEquals:
			for _, operand := range call.Args() {
				if text, ok := stringLiteral(operand); ok && numeral.MatchString(text) {
					return x.errorAt(e.ID(), `%q would be compared as text, in which "9" comes after "10"; convert with int(), version() or quantity()`, text)
				}
			}
		}
	}
	return nil
}
