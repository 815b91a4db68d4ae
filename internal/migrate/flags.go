package migrate

import (
	"slices"
	"strings"
)

// flag is one flag of a command line. A switch has the value "true".
type flag struct{ name, value string }

func (f flag) String() string { return "-" + f.name + "=" + f.value }

type flags []flag

// flags splits the command line without knowing its flags, as they differ between NFD's releases.
// None of the programs takes other arguments, so a word with no dash is the value of the flag before it.
func (w *Workload) flags() (all flags) {
	var variables []string
	for _, e := range w.container.Env {
		if e.ValueFrom == nil {
			variables = append(variables, "$("+e.Name+")", e.Value)
		}
	}
	expand, open := strings.NewReplacer(variables...), false
	for _, arg := range w.args {
		if arg = expand.Replace(arg); strings.HasPrefix(arg, "-") {
			name, value, assigned := strings.Cut(strings.TrimLeft(arg, "-"), "=")
			if open = !assigned; open {
				value = "true"
			}
			all = append(all, flag{name, value})
		} else if open && arg != "" {
			all[len(all)-1].value, open = arg, false
		}
	}
	return all
}

// value is that of the last flag of the name, or "".
func (all flags) value(name string) (value string) {
	for _, f := range all {
		if f.name == name {
			value = f.value
		}
	}
	return value
}

// only returns the named flags as arguments.
func (all flags) only(names ...string) (args []string) {
	for _, f := range all {
		if slices.Contains(names, f.name) {
			args = append(args, f.String())
		}
	}
	return args
}
