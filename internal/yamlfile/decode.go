package yamlfile

import (
	"encoding"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Options changes how keys are matched.
type Options struct {
	// IgnoreCase matches keys to struct fields in any case. An exact match comes first.
	IgnoreCase bool
}

// Unmarshaler is a type that can be written in several shapes. It reports faults through the Decoder.
type Unmarshaler interface {
	DecodeYAML(d *Decoder, v Value)
}

// Decoder gathers the warnings and errors of one call to Value.Decode.
type Decoder struct {
	options  Options
	warnings []Warning
	errs     []error
	layouts  map[reflect.Type]layout
}

// Decode stores v in what into points to, keeping whatever v does not mention: lists replace, maps merge,
// and null empties a list, map or pointer. It carries on after a fault, and returns every *Error joined.
// A field of type Value receives its part of the document undecoded.
func (v Value) Decode(into any, options Options) ([]Warning, error) {
	d := Decoder{options: options, layouts: map[reflect.Type]layout{}}
	d.Decode(v, into)
	slices.SortStableFunc(d.warnings, func(a, b Warning) int { return a.Line - b.Line })
	return d.warnings, errors.Join(d.errs...)
}

// Decode stores v in what into points to.
func (d *Decoder) Decode(v Value, into any) { d.decode(v, reflect.ValueOf(into).Elem()) }

// Failf records an error at v.
func (d *Decoder) Failf(v Value, format string, args ...any) {
	d.errs = append(d.errs, v.Errorf(format, args...))
}

func (d *Decoder) expect(v Value, want Kind) bool {
	if v.Kind() != want {
		d.Failf(v, "expected %s, found %s", want, v.describe())
	}
	return v.Kind() == want
}

func (d *Decoder) decode(v Value, out reflect.Value) {
	if v.Kind() == Null {
		switch out.Kind() {
		case reflect.Pointer, reflect.Map, reflect.Slice, reflect.Interface:
			out.SetZero()
		}
		return
	}
	if d.special(v, out.Addr().Interface()) {
		return
	}
	switch out.Kind() {
	case reflect.Pointer:
		// A copy, because defaults may share what they point to.
		target := reflect.New(out.Type().Elem())
		if !out.IsNil() {
			target.Elem().Set(out.Elem())
		}
		d.decode(v, target.Elem())
		out.Set(target)
	case reflect.Struct:
		if d.expect(v, Mapping) {
			d.structure(v, out)
		}
	case reflect.Map:
		if d.expect(v, Mapping) {
			d.mapping(v, out)
		}
	case reflect.Slice:
		if d.expect(v, List) {
			items := v.Items()
			out.Set(reflect.MakeSlice(out.Type(), len(items), len(items)))
			for i, item := range items {
				d.decode(item, out.Index(i))
			}
		}
	case reflect.Interface:
		d.viaJSON(v, out.Addr().Interface())
	default:
		if d.expect(v, Scalar) {
			if want := setScalar(v.Text(), out); want != "" {
				d.Failf(v, "expected %s, found %s", want, v.describe())
			}
		}
	}
}

// special decodes the types that do not follow their structure, and reports whether target is one.
func (d *Decoder) special(v Value, target any) bool {
	switch t := target.(type) {
	case *Value:
		*t = v
	case Unmarshaler:
		t.DecodeYAML(d, v)
	case *metav1.Duration:
		d.Decode(v, &t.Duration)
	case *time.Duration:
		if parsed, err := time.ParseDuration(v.Text()); err == nil {
			*t = parsed
		} else {
			d.Failf(v, "expected a duration such as 30s or 1h, found %s", v.describe())
		}
	case *[]byte:
		if data, err := base64.StdEncoding.DecodeString(v.Text()); err == nil && v.Kind() == Scalar {
			*t = data
		} else {
			d.Failf(v, "expected base64, found %s", v.describe())
		}
	case json.Unmarshaler:
		d.viaJSON(v, t)
	case encoding.TextUnmarshaler:
		if d.expect(v, Scalar) {
			if err := t.UnmarshalText([]byte(v.Text())); err != nil {
				d.Failf(v, "%w", err)
			}
		}
	default:
		return false
	}
	return true
}

// setScalar returns what was expected if text does not fit out.
func setScalar(text string, out reflect.Value) (want string) {
	switch {
	case out.Kind() == reflect.String:
		out.SetString(text)
	case out.Kind() == reflect.Bool:
		// Kubernetes reads YAML 1.1, in which yes, no, on and off are booleans too.
		if (&yaml.Node{Kind: yaml.ScalarNode, Value: text}).Decode(out.Addr().Interface()) != nil || text == "" {
			return "true or false"
		}
	case out.CanInt():
		n, err := strconv.ParseInt(text, 0, out.Type().Bits())
		if err != nil {
			return fmt.Sprintf("a whole number of up to %d bits", out.Type().Bits())
		}
		out.SetInt(n)
	case out.CanUint():
		n, err := strconv.ParseUint(text, 0, out.Type().Bits())
		if err != nil {
			return fmt.Sprintf("a whole number, not negative, of up to %d bits", out.Type().Bits())
		}
		out.SetUint(n)
	case out.CanFloat():
		n, err := strconv.ParseFloat(text, out.Type().Bits())
		if err != nil {
			return "a number"
		}
		out.SetFloat(n)
	default:
		return "a value for the unsupported type " + out.Type().String()
	}
	return ""
}

func (d *Decoder) mapping(v Value, out reflect.Value) {
	merged := reflect.MakeMap(out.Type())
	for key, value := range out.Seq2() {
		merged.SetMapIndex(key, value)
	}
	for _, f := range d.Fields(v) {
		key, value := reflect.New(out.Type().Key()).Elem(), reflect.New(out.Type().Elem()).Elem()
		if want := setScalar(f.Key, key); want != "" {
			d.Failf(f.Value, "expected the key to be %s", want)
			continue
		}
		if old := merged.MapIndex(key); old.IsValid() {
			value.Set(old)
		}
		d.decode(f.Value, value)
		merged.SetMapIndex(key, value)
	}
	out.Set(merged)
}

// layout is a struct's keys, and where the field of each is.
type layout struct {
	names   []string
	indexes [][]int
}

func (d *Decoder) structure(v Value, out reflect.Value) {
	l, known := d.layouts[out.Type()]
	if !known {
		l.names, l.indexes = structFields(out.Type())
		d.layouts[out.Type()] = l
	}
	names, indexes := l.names, l.indexes
	used := map[int]Field{}
	for _, f := range d.Fields(v) {
		i := slices.Index(names, f.Key)
		if i < 0 && d.options.IgnoreCase {
			i = slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, f.Key) })
		}
		if i < 0 {
			d.warnings = append(d.warnings, Warning{Position: f.Value.Position, Key: f.Key, Nearest: Nearest(f.Key, names)})
			continue
		}
		if earlier, ok := used[i]; ok {
			d.warnings = append(d.warnings, Warning{Position: earlier.Value.Position, Key: earlier.Key, RepeatedAt: f.Value.Line})
		}
		used[i] = f
		d.decode(f.Value, fieldOf(out, indexes[i]))
	}
}

// structFields lists a struct's keys, its own before those of embedded structs, which they hide.
func structFields(t reflect.Type) (names []string, indexes [][]int) {
	var innerNames []string
	var innerIndexes [][]int
	for f := range t.Fields() {
		tag := f.Tag.Get("json")
		name, options, _ := strings.Cut(tag, ",")
		inner := f.Type
		if inner.Kind() == reflect.Pointer && f.IsExported() {
			inner = inner.Elem()
		}
		switch {
		case tag == "-":
		case name == "" && inner.Kind() == reflect.Struct && (f.Anonymous || strings.Contains(options, "inline")):
			more, at := structFields(inner)
			innerNames = append(innerNames, more...)
			for _, index := range at {
				innerIndexes = append(innerIndexes, slices.Concat(f.Index, index))
			}
		case f.IsExported():
			if name == "" {
				name = f.Name
			}
			names, indexes = append(names, name), append(indexes, f.Index)
		}
	}
	return append(names, innerNames...), append(indexes, innerIndexes...)
}

func fieldOf(v reflect.Value, index []int) reflect.Value {
	for _, i := range index {
		if v.Kind() == reflect.Pointer {
			if v.IsNil() {
				v.Set(reflect.New(v.Type().Elem()))
			}
			v = v.Elem()
		}
		v = v.Field(i)
	}
	return v
}

func (d *Decoder) viaJSON(v Value, target any) {
	data, err := json.Marshal(d.plain(v))
	if err == nil {
		err = json.Unmarshal(data, target)
	}
	if err != nil {
		d.Failf(v, "%w", err)
	}
}

// plain gives v the types of JSON. A number that JSON would spell another way, such as 0300, stays text.
func (d *Decoder) plain(v Value) any {
	switch v.Kind() {
	case Null:
		return nil
	case List:
		list := []any{}
		for _, item := range v.Items() {
			list = append(list, d.plain(item))
		}
		return list
	case Mapping:
		object := map[string]any{}
		for _, f := range d.Fields(v) {
			object[f.Key] = d.plain(f.Value)
		}
		return object
	}
	switch tag := v.node.ShortTag(); {
	case tag == "!!bool":
		return strings.EqualFold(v.Text(), "true")
	case (tag == "!!int" || tag == "!!float") && json.Valid([]byte(v.Text())):
		return json.RawMessage(v.Text())
	}
	return v.Text()
}
