package cel

import (
	"fmt"
	"reflect"
	"regexp"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"k8s.io/apimachinery/pkg/api/resource"

	"earmark.dev/earmark/internal/rule"
)

const (
	versionName  = "version"
	quantityName = "quantity"
)

func orderedType(name string) *types.Type {
	return types.NewObjectType("earmark."+name, traits.ComparerType)
}

// ordered is a version or a quantity: text that compares by what it means.
type ordered[T any] struct {
	name    string
	text    string
	parsed  T
	compare func(a, b T) int
}

func (o ordered[T]) Type() ref.Type { return orderedType(o.name) }
func (o ordered[T]) Value() any     { return o.text }

func (o ordered[T]) ConvertToNative(t reflect.Type) (any, error) {
	return nil, fmt.Errorf("a %s cannot become a %s", o.name, t)
}

func (o ordered[T]) ConvertToType(t ref.Type) ref.Val {
	switch t {
	case types.StringType:
		return types.String(o.text)
	case types.TypeType:
		return orderedType(o.name)
	}
	return types.NewErr("a %s cannot become a %s", o.name, t.TypeName())
}

func (o ordered[T]) Compare(other ref.Val) ref.Val {
	if same, ok := other.(ordered[T]); ok {
		return types.Int(o.compare(o.parsed, same.parsed))
	}
	return types.MaybeNoSuchOverloadErr(other)
}

func (o ordered[T]) Equal(other ref.Val) ref.Val {
	return types.Bool(o.Compare(other) == types.IntZero)
}

func parseVersion(text string) ref.Val {
	v, _, err := rule.ParseVersion(text)
	if err != nil {
		return types.WrapErr(err)
	}
	return ordered[rule.Version]{versionName, string(v), v, rule.Version.Compare}
}

// tameQuantity keeps out the lengths and exponents that would take minutes to parse or compare.
var tameQuantity = regexp.MustCompile(`^[-+]?[0-9.]{1,40}([a-zA-Z]{0,2}|[eE][-+]?[0-9]{1,2})$`)

func parseQuantity(text string) ref.Val {
	if tameQuantity.MatchString(text) {
		if q, err := resource.ParseQuantity(text); err == nil {
			return ordered[resource.Quantity]{quantityName, q.String(), q, func(a, b resource.Quantity) int { return a.Cmp(b) }}
		}
	}
	return types.NewErr("%.80q is not a quantity such as 4 or 16Gi", text)
}

func quantityAsInt(v ref.Val) ref.Val {
	q := v.(ordered[resource.Quantity]).parsed
	if n := q.Value(); q.CmpInt64(n) == 0 {
		return types.Int(n)
	}
	return types.NewErr("%s is not a whole number that fits an int", q.String())
}

func sum(zero ref.Val) cel.OverloadOpt {
	return cel.UnaryBinding(func(list ref.Val) ref.Val {
		total := zero
		for items := list.(traits.Lister).Iterator(); items.HasNext() == types.True && !types.IsError(total); {
			total = total.(traits.Adder).Add(items.Next())
		}
		return total
	})
}

func libraryOptions() []cel.EnvOption {
	of := func(ts ...*cel.Type) []*cel.Type { return ts }
	options := []cel.EnvOption{
		cel.Function("int", cel.Overload("quantity_to_int", of(orderedType(quantityName)), cel.IntType, cel.UnaryBinding(quantityAsInt))),
		cel.Function("sum",
			cel.MemberOverload("list_int_sum", of(cel.ListType(cel.IntType)), cel.IntType, sum(types.IntZero)),
			cel.MemberOverload("list_double_sum", of(cel.ListType(cel.DoubleType)), cel.DoubleType, sum(types.Double(0)))),
	}
	for name, parse := range map[string]func(string) ref.Val{versionName: parseVersion, quantityName: parseQuantity} {
		t := orderedType(name)
		options = append(options,
			cel.Function(name, cel.Overload("string_to_"+name, of(cel.StringType), t,
				cel.UnaryBinding(func(text ref.Val) ref.Val { return parse(string(text.(types.String))) }))),
			cel.Function("string", cel.Overload(name+"_to_string", of(t), cel.StringType,
				cel.UnaryBinding(func(v ref.Val) ref.Val { return v.ConvertToType(types.StringType) }))))
		for _, operator := range []string{operators.Less, operators.LessEquals, operators.Greater, operators.GreaterEquals} {
			options = append(options, cel.Function(operator, cel.Overload(name+operator, of(t, t), cel.BoolType)))
		}
	}
	return options
}
