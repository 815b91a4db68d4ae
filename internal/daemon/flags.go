// Package daemon is what every long-running program shares: flags, credentials, its namespace,
// and the server for metrics and health.
package daemon

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"k8s.io/klog/v2"

	"earmark.dev/earmark/internal/version"
)

// Flags is a program's flag set, with the flags that all have. Flags take one dash or two.
type Flags struct {
	*flag.FlagSet
	Kubeconfig  string
	Port        int
	BindAddress string

	version bool
	klog    *flag.FlagSet
	out     io.Writer
}

// NewFlags returns the common flags of the named program. Help and the version go to out.
func NewFlags(program string, out io.Writer) *Flags {
	f := &Flags{FlagSet: flag.NewFlagSet(program, flag.ContinueOnError), klog: flag.NewFlagSet("klog", flag.ContinueOnError), out: out}
	f.SetOutput(io.Discard)
	f.StringVar(&f.Kubeconfig, "kubeconfig", "", "kubeconfig `file`; the default is $KUBECONFIG, then the pod's service account")
	f.IntVar(&f.Port, "port", 8080, "port for /metrics, /healthz and /readyz")
	f.StringVar(&f.BindAddress, "bind-address", "", "`address` that -port listens on; the default is all")
	f.BoolVar(&f.version, "version", false, "print the version and exit")
	klog.InitFlags(f.klog)
	f.klog.VisitAll(func(k *flag.Flag) { f.Var(k.Value, k.Name, k.Usage) })
	return f
}

// Parse reads args, less the empty ones that templated manifests leave.
// After printing help or the version it returns ErrDone.
func (f *Flags) Parse(args []string) error {
	err := f.FlagSet.Parse(slices.DeleteFunc(slices.Clone(args), func(a string) bool { return a == "" }))
	switch {
	case errors.Is(err, flag.ErrHelp):
		fmt.Fprintf(f.out, "Usage: %s [flags]\n\n", f.Name())
		f.SetOutput(f.out)
		f.PrintDefaults()
		return ErrDone
	case err != nil:
		return Exit(ExitUsage, fmt.Errorf("%w; see %s -help", err, f.Name()))
	case f.NArg() > 0:
		return Exit(ExitUsage, fmt.Errorf("unexpected argument %q; see %s -help", f.Arg(0), f.Name()))
	case f.version:
		fmt.Fprintln(f.out, f.Name(), version.String())
		return ErrDone
	}
	return nil
}

// Given reports whether the flag was on the command line, where it beats the configuration file.
func (f *Flags) Given(name string) bool {
	given := false
	f.Visit(func(set *flag.Flag) { given = given || set.Name == name })
	return given
}

// ConfigureKlog applies a configuration file's klog settings, whose names are the flags' in camelCase.
// It returns the names that it does not know.
func (f *Flags) ConfigureKlog(settings map[string]string) (unknown []string, err error) {
	byKey := map[string]string{}
	fold := func(s string) string {
		return strings.Map(func(r rune) rune {
			if r == '_' {
				return -1
			}
			return unicode.ToLower(r)
		}, s)
	}
	f.klog.VisitAll(func(k *flag.Flag) { byKey[fold(k.Name)] = k.Name })
	for key, value := range settings {
		name, ok := byKey[fold(key)]
		if !ok {
			unknown = append(unknown, key)
		} else if !f.Given(name) {
			if err := f.klog.Set(name, value); err != nil {
				return nil, fmt.Errorf("klog.%s: %w", key, err)
			}
		}
	}
	slices.Sort(unknown)
	return unknown, nil
}

// List is a flag of comma-separated words.
type List []string

func (l *List) String() string { return strings.Join(*l, ",") }

// Set replaces the list. An empty text gives an empty list that is not nil.
func (l *List) Set(text string) error {
	*l = List{}
	for word := range strings.SplitSeq(text, ",") {
		if word = strings.TrimSpace(word); word != "" {
			*l = append(*l, word)
		}
	}
	return nil
}
