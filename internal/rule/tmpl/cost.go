package tmpl

import (
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"earmark.dev/earmark/internal/rule/pattern"
)

// call is the arguments of a function, and the size of each.
type call struct {
	args  []reflect.Value
	sizes []float64
}

func (c call) text(i int) string     { return c.args[i].String() }
func (c call) length(i int) float64  { return float64(c.args[i].Len()) }
func (c call) number(i int) float64  { return math.Abs(float64(c.args[i].Int())) }
func (c call) entries(i int) float64 { return c.sizes[i] / wordSize }

// plainName is a function's name without "must", which changes only how it fails.
func plainName(name string) string {
	if rest, ok := strings.CutPrefix(name, "must"); ok {
		return strings.ToLower(rest[:1]) + rest[1:]
	}
	return name
}

// collects reports whether a function adds to, or looks up in, its first argument without going into its values.
// A loop over devices may call one for each, and weighing the collection every time would cost their square.
func collects(name string) bool {
	return slices.Contains([]string{"append", "push", "prepend", "set", "get", "hasKey"}, name)
}

// cost bounds the bytes or work of the functions that can take far more than their arguments' size.
// It is paid before the call, for by the time that their result is weighed the harm would be done.
func (c call) cost(name string) float64 {
	switch name {
	case "append", "push", "prepend":
		if list := c.args[0].Elem(); list.Kind() == reflect.Slice {
			return float64(list.Len()) * 3
		}
	case "until", "randAlpha", "randAlphaNum", "randAscii", "randNumeric", "randBytes":
		return c.number(0) * wordSize
	case "untilStep":
		return sequenceCost(c.args[0].Int(), c.args[1].Int(), c.args[2].Int())
	case "seq":
		return seqCost(c.args[0].Interface().([]int))
	case "repeat":
		return c.number(0) * c.length(1)
	case "indent", "nindent":
		return c.number(0) * float64(1+strings.Count(c.text(1), "\n"))
	case "replace":
		return float64(strings.Count(c.text(2), c.text(0))) * c.length(1)
	case "join":
		return c.length(0) * c.entries(1)
	case "wrapWith":
		return c.length(1) * c.length(2)
	case "split", "splitList", "splitn":
		return float64(strings.Count(c.text(len(c.args)-1), c.text(0))) * 4 * wordSize
	case "trimAll", "trimall":
		return c.length(0) * c.length(1)
	case "uniq":
		return c.entries(0) * c.entries(0)
	case "without", "pluck":
		return c.entries(0) * c.entries(1)
	case "semverCompare":
		return c.length(0) * c.length(0) * wordSize
	case "addf", "add1f", "subf", "mulf", "divf":
		return math.Pow(c.entries(len(c.args)-1), 2) * 64
	case "toPrettyJson", "fromJson":
		return c.sizes[0] * wordSize
	case "regexMatch", "regexFind":
		return patternCost(c.text(0), c.length(1))
	case "regexFindAll", "regexSplit":
		return repeatedPatternCost(c.text(0), c.length(1))
	case "regexReplaceAll", "regexReplaceAllLiteral":
		return repeatedPatternCost(c.text(0), c.length(1)) + (c.length(1)+1)*c.length(2)
	case "printf":
		return formatCost(c.text(0), c.args[1], c.sizes[1])
	}
	return 0
}

func sequenceCost(start, stop, step int64) float64 {
	from, to, by := float64(start), float64(stop), math.Abs(float64(step))
	if max(math.Abs(from), math.Abs(to), by) > 1<<53 {
		return math.Inf(1) // its counter could wrap around and never stop
	}
	return math.Abs(to-from) / max(by, 1) * 4 * wordSize
}

func seqCost(args []int) float64 {
	switch len(args) {
	case 1:
		return sequenceCost(1, int64(args[0]), 1)
	case 2:
		return sequenceCost(int64(args[0]), int64(args[1]), 1)
	case 3:
		return sequenceCost(int64(args[0]), int64(args[2]), int64(args[1]))
	}
	return 0
}

// patternCost is that of compiling a pattern and searching a text once.
func patternCost(re string, text float64) float64 {
	if len(re) > 4<<10 {
		return math.Inf(1)
	}
	return float64(pattern.Size(re)) * (text + 4*wordSize)
}

// repeatedPatternCost allows for a search from each match to the end of the text.
func repeatedPatternCost(re string, text float64) float64 {
	return patternCost(re, text) * (1 + text/256)
}

var verb = regexp.MustCompile(`%[^a-zA-Z%]*`)
var digits = regexp.MustCompile(`\d+`)

// formatCost allows for each verb to print every argument, with its width applied to each of their elements.
func formatCost(format string, args reflect.Value, size float64) (cost float64) {
	for _, flags := range verb.FindAllString(format, -1) {
		var width float64
		for _, number := range digits.FindAllString(flags, -1) {
			n, _ := strconv.ParseFloat(number, 64)
			width += n
		}
		if strings.Contains(flags, "*") {
			width += 2 * largestInteger(args)
		}
		cost += size + width*size/wordSize
	}
	return cost
}

func largestInteger(args reflect.Value) (largest float64) {
	for i := range args.Len() {
		if v := args.Index(i).Elem(); v.CanInt() {
			largest = max(largest, math.Abs(float64(v.Int())))
		} else if v.CanUint() {
			largest = max(largest, float64(v.Uint()))
		}
	}
	return largest
}
