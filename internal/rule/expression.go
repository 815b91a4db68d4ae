package rule

import (
	"errors"
	"fmt"

	"earmark.dev/earmark/internal/feature"
)

// expression is a field written in the plugged-in Language.
type expression struct {
	path, text string
	compiled   Expression
	reads      []Read
	fault      *Cause
	memo       memo[inputs, computed]
}

type computed struct {
	value string
	cause *Cause
}

func (c *compiler) expression(path, text string, want Want) *expression {
	x := &expression{path: path, text: text}
	err := errors.New("expressions work only in a NodeRule")
	if c.lang != nil {
		x.compiled, err = c.lang.Compile(text, want)
	}
	if err != nil {
		x.fault = c.fail(path, err)
		return x
	}
	c.computes(text)
	x.reads = x.compiled.Reads()
	for _, read := range x.reads {
		c.reads(path, read.Feature)
	}
	return x
}

func (e *evaluation) compute(x *expression) computed {
	if x.fault != nil {
		return computed{cause: x.fault}
	}
	var key inputs
	var matched map[string]string
	for i, read := range x.reads {
		if read.Feature == Matched {
			var cause *Cause
			if matched, cause = e.backrefs.read(read.Elements); cause != nil {
				return computed{cause: cause}
			}
			key.backrefs = fmt.Sprintf("%q", matched)
		} else if set, why := e.in.Features.Lookup(read.Feature); why != "" {
			return computed{cause: unreadable(read.Feature, why)}
		} else if i < len(key.sets) {
			key.sets[i] = e.identities.of(set)
		}
	}
	if result, ok := x.memo.get(key); ok {
		return result
	}
	sets := make([]*feature.Set, len(x.reads))
	for i, read := range x.reads {
		if sets[i], _ = e.in.Features.Lookup(read.Feature); read.Feature == Matched {
			sets[i] = feature.Attributes(matched)
		}
	}
	value, err := x.compiled.Eval(sets)
	result := computed{value: value}
	if err != nil {
		result = computed{cause: fault(x.path, err)}
	}
	if len(x.reads) <= len(key.sets) {
		x.memo.put(key, result)
	}
	return result
}

func (c computed) truth() truth { return truth{yes: c.value == "true", cause: c.cause} }
