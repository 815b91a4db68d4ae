package tmpl

import (
	"reflect"
	"strings"
	"text/template"
	"time"
)

// The limits of one Run. All but the time give the same answer on every machine.
const (
	maxSteps  = 1_000_000
	maxBytes  = 32 << 20 // that functions are given and make, in all
	maxValue  = 2 << 20
	maxOutput = 256 << 10
	maxDepth  = 32 // of template calls, and of lists and dicts
	maxTime   = 5 * time.Second

	// wordSize is what any value costs besides its text.
	wordSize = 16
)

type limitError string

func (e limitError) Error() string { return "stopped: " + string(e) }

// The errors of a template that passes a limit.
const (
	// ErrTime is the only error that another run on the same data might not give.
	ErrTime   limitError = "it ran for more than 5s"
	errSteps  limitError = "it took more than 1,000,000 steps"
	errBytes  limitError = "it handled more than 32 MiB of data"
	errValue  limitError = "it made a value of more than 2 MiB"
	errOutput limitError = "it wrote more than 256 KiB"
	errDepth  limitError = "its calls or values are nested more than 32 deep"
)

type budget struct {
	steps, bytes, depth int
	deadline            time.Time
}

func newBudget() budget {
	return budget{steps: maxSteps, bytes: maxBytes, deadline: time.Now().Add(maxTime)}
}

func (b *budget) meters() template.FuncMap {
	return template.FuncMap{
		stepFunc: func(n int) (string, error) {
			if b.steps -= n; b.steps < 0 {
				return "", errSteps
			}
			return "", b.spend(0)
		},
		depthFunc: func(change int) (string, error) {
			if b.depth += change; b.depth > maxDepth {
				return "", errDepth
			}
			return "", nil
		},
		weighFunc: func(v reflect.Value) (reflect.Value, error) {
			_, err := b.weigh(v)
			return v, err
		},
	}
}

func (b *budget) spend(bytes float64) error {
	if bytes > float64(b.bytes) {
		return errBytes
	}
	if b.bytes -= int(bytes); time.Now().After(b.deadline) {
		return ErrTime
	}
	return nil
}

// weigh pays for a value as if it shared nothing, which is what printing or copying it would cost.
func (b *budget) weigh(v reflect.Value) (size int, err error) {
	if err := addSize(&size, v, 0); err != nil {
		return 0, err
	}
	return size, b.spend(float64(size))
}

func addSize(size *int, v reflect.Value, depth int) error {
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	if *size += wordSize; v.Kind() == reflect.String {
		*size += v.Len()
	}
	switch {
	case *size > maxValue:
		return errValue
	case depth > maxDepth:
		return errDepth
	case v.Kind() == reflect.Slice:
		for i := range v.Len() {
			if err := addSize(size, v.Index(i), depth+1); err != nil {
				return err
			}
		}
	case v.Kind() == reflect.Map:
		for entry := v.MapRange(); entry.Next(); {
			*size += wordSize + entry.Key().Len()
			if err := addSize(size, entry.Value(), depth+1); err != nil {
				return err
			}
		}
	case v.Kind() == reflect.Pointer && v.CanInterface():
		if version, ok := reflect.TypeAssert[interface{ Original() string }](v); ok && !v.IsNil() {
			*size += len(version.Original())
		}
	}
	return nil
}

// wrap makes a function pay for its arguments, for what it is about to do, and for its result.
// It stops a template by panicking, which text/template turns into the error of the call.
func (b *budget) wrap(name string, function any) any {
	f, name := reflect.ValueOf(function), plainName(name)
	shallow := collects(name)
	check := func(err error) {
		if err != nil {
			panic(err)
		}
	}
	return reflect.MakeFunc(f.Type(), func(args []reflect.Value) []reflect.Value {
		c := call{args: args, sizes: make([]float64, len(args))}
		for i, arg := range args {
			if shallow && i == 0 {
				continue
			}
			size, err := b.weigh(arg)
			check(err)
			c.sizes[i] = float64(size)
		}
		check(b.spend(c.cost(name)))
		if strings.HasPrefix(name, "merge") {
			// Merging a dict into one that it holds would never end.
			args[1] = reflect.ValueOf(copyDicts(args[1].Interface().([]map[string]any)))
		}
		var results []reflect.Value
		if f.Type().IsVariadic() {
			results = f.CallSlice(args)
		} else {
			results = f.Call(args)
		}
		made := results[0]
		if shallow {
			made = args[len(args)-1] // which set may have made a part of itself
		}
		_, err := b.weigh(made)
		check(err)
		return results
	}).Interface()
}

func copyDicts(dicts []map[string]any) []map[string]any {
	copies := make([]map[string]any, len(dicts))
	for i, d := range dicts {
		copies[i] = copyDict(d)
	}
	return copies
}

func copyDict(d map[string]any) map[string]any {
	c := make(map[string]any, len(d))
	for key, v := range d {
		if inner, ok := v.(map[string]any); ok {
			v = copyDict(inner)
		}
		c[key] = v
	}
	return c
}

type boundedText struct{ text strings.Builder }

func (w *boundedText) Write(p []byte) (int, error) {
	if w.text.Len()+len(p) > maxOutput {
		return 0, errOutput
	}
	return w.text.Write(p)
}
