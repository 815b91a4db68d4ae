package rule

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	nfd "sigs.k8s.io/node-feature-discovery/api/nfd/v1alpha1"

	"earmark.dev/earmark/internal/rule/pattern"
)

// test is one compiled match expression.
type test struct {
	path    string
	element string // empty for matchName
	spec    nfd.MatchExpression
	// fault is why the expression did not compile.
	fault *Cause
	// onPresence marks an expression that looks at whether the element is there, and not at its value.
	onPresence bool
	accepts    func(value string) (bool, error)
}

func (c *compiler) test(path, element string, spec *nfd.MatchExpression) *test {
	t := &test{path: path, element: element, onPresence: true}
	if spec == nil {
		t.fault = c.fail(path, errors.New("is empty, and needs an op such as Exists or In"))
		return t
	}
	t.spec = *spec
	if field, err := t.compile(&c.patternRoom); err != nil {
		t.fault = c.fail(path+field, err)
	}
	if spec.Type != nfd.TypeEmpty && comparisonOf(spec.Op) == nil {
		c.warn(path+".type", "has no effect on %s, which compares text", spec.Op)
	}
	return t
}

// compile returns the field at fault with an error.
func (t *test) compile(patternRoom *int) (field string, err error) {
	op, values := t.spec.Op, t.spec.Value
	switch op {
	case nfd.MatchAny, nfd.MatchExists, nfd.MatchDoesNotExist:
		return ".value", t.takes(0)
	case nfd.MatchIsTrue, nfd.MatchIsFalse:
		want := strconv.FormatBool(op == nfd.MatchIsTrue)
		t.onPresence, t.accepts = false, func(v string) (bool, error) { return v == want, nil }
		return ".value", t.takes(0)
	case nfd.MatchIn, nfd.MatchNotIn:
		t.onPresence, t.accepts = false, func(v string) (bool, error) { return slices.Contains(values, v) == (op == nfd.MatchIn), nil }
		return ".value", t.takesSome()
	case nfd.MatchInRegexp:
		t.onPresence = false
		return t.compilePatterns(patternRoom)
	}
	holds := comparisonOf(op)
	if holds == nil {
		return ".op", fmt.Errorf("%q is not one of In, NotIn, InRegexp, Exists, DoesNotExist, Gt, Ge, Lt, Le, GtLt, GeLe, IsTrue, IsFalse", op)
	}
	t.onPresence = false
	if err := t.takes(len(holds)); err != nil {
		return ".value", err
	}
	switch t.spec.Type {
	case nfd.TypeEmpty:
		return compileComparison(t, holds, parseInteger, parseInteger, cmp.Compare[int64])
	case nfd.TypeVersion:
		return compileComparison(t, holds, parseVersionOperand, parseVersionInput, Version.Compare)
	}
	return ".type", fmt.Errorf("%q is not a type: use version, or leave it out for integers", t.spec.Type)
}

func (t *test) takes(n int) error {
	if got := len(t.spec.Value); got != n {
		return fmt.Errorf("%s takes %s, not %d", cmp.Or(t.spec.Op, "an empty op"), [...]string{"no value", "one value", "two values"}[n], got)
	}
	return nil
}

func (t *test) takesSome() error {
	if len(t.spec.Value) == 0 {
		return fmt.Errorf("%s takes at least one value", t.spec.Op)
	}
	return nil
}

// maxPatterns bounds the sum of pattern.Size over one object.
const maxPatterns = 200_000

func (t *test) compilePatterns(room *int) (field string, err error) {
	patterns := make([]*regexp.Regexp, len(t.spec.Value))
	for i, text := range t.spec.Value {
		if size := pattern.Size(text); size > *room {
			err = fmt.Errorf("with their repeats written out, this object's patterns are over the limit of %d characters", maxPatterns)
		} else {
			*room -= size
			patterns[i], err = regexp.Compile(text)
		}
		if err != nil {
			return fmt.Sprintf(".value[%d]", i), err
		}
	}
	t.accepts = func(v string) (bool, error) {
		return slices.ContainsFunc(patterns, func(p *regexp.Regexp) bool { return p.MatchString(v) }), nil
	}
	return ".value", t.takesSome()
}

// bound is the range, within -1 to 1, in which comparing the input with one operand must fall.
type bound struct{ low, high int }

func comparisonOf(op nfd.MatchOp) []bound {
	gt, ge, lt, le := bound{1, 1}, bound{0, 1}, bound{-1, -1}, bound{-1, 0}
	switch op {
	case nfd.MatchGt:
		return []bound{gt}
	case nfd.MatchGe:
		return []bound{ge}
	case nfd.MatchLt:
		return []bound{lt}
	case nfd.MatchLe:
		return []bound{le}
	case nfd.MatchGtLt:
		return []bound{gt, lt}
	case nfd.MatchGeLe:
		return []bound{ge, le}
	}
	return nil
}

func compileComparison[T any](t *test, bounds []bound, operand, input func(string) (T, error), compare func(a, b T) int) (field string, err error) {
	operands := make([]T, len(bounds))
	for i, text := range t.spec.Value {
		if operands[i], err = operand(text); err != nil {
			return fmt.Sprintf(".value[%d]", i), err
		}
	}
	if len(operands) == 2 && t.spec.Type == nfd.TypeEmpty && compare(operands[0], operands[1]) >= 0 {
		return ".value", fmt.Errorf("%s needs its first value below its second", t.spec.Op)
	}
	t.accepts = func(text string) (bool, error) {
		v, err := input(text)
		if err != nil {
			return false, err
		}
		for i, b := range bounds {
			if c := compare(v, operands[i]); c < b.low || c > b.high {
				return false, nil
			}
		}
		return true, nil
	}
	return "", nil
}

func parseInteger(s string) (int64, error) {
	n, err := strconv.ParseInt(s, 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%q is not an integer", s)
	}
	return n, nil
}

func parseVersionInput(s string) (Version, error) {
	v, _, err := ParseVersion(s)
	return v, err
}

// parseVersionOperand is stricter than parseVersionInput, so that a typo such as 5,14 is not read as 5.
func parseVersionOperand(s string) (Version, error) {
	v, rest, err := ParseVersion(s)
	if rest != "" && !strings.ContainsAny(rest[:1], "-+_~") {
		return "", fmt.Errorf("%q is not a version", s)
	}
	return v, err
}

// onFlag evaluates the test where there is no value: on a flag, or on an element that is absent.
func (t *test) onFlag(present bool) truth {
	switch {
	case !t.onPresence:
		return known(false) // whatever its operands are, so a fault in them does not matter
	case t.fault != nil:
		return truth{cause: t.fault}
	}
	return known(t.spec.Op == nfd.MatchAny || present == (t.spec.Op == nfd.MatchExists))
}

func (t *test) refuses(name string) bool { return t.onValue(name, true).no() }

func (t *test) onValue(value string, present bool) truth {
	if !present || t.onPresence {
		return t.onFlag(present)
	}
	if t.fault != nil {
		return truth{cause: t.fault}
	}
	ok, err := t.accepts(value)
	if err != nil {
		return truth{cause: fault(t.path, err)}
	}
	return known(ok)
}

// wanted says in a few words what the test asks for.
func (t *test) wanted() string {
	text := string(cmp.Or(t.spec.Op, "anything"))
	if len(t.spec.Value) > 0 {
		text += " [" + strings.Join(t.spec.Value, ", ") + "]"
	}
	if t.spec.Type != nfd.TypeEmpty {
		text += " as " + string(t.spec.Type)
	}
	return text
}
