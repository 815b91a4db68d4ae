package hardware_test

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/source"
	"earmark.dev/earmark/internal/source/hardware"
	"earmark.dev/earmark/internal/source/hosttest"
)

// reading is the outcome of running probes once.
type reading struct {
	features   feature.Map
	labels     map[string]string
	unreadable map[string]error
}

func readAll(sources []source.Source) reading {
	r := reading{feature.Map{}, map[string]string{}, map[string]error{}}
	for _, s := range sources {
		for _, p := range s.Probes {
			found, err := p.Read()
			if err != nil {
				for _, name := range p.Features {
					r.unreadable[name] = err
				}
				continue
			}
			maps.Copy(r.features, found)
			if p.Labels != nil {
				maps.Copy(r.labels, p.Labels(found))
			}
		}
	}
	return r
}

func (m machine) sources() []source.Source {
	return hardware.SourcesOn(m.processor, m.Root, "node-1", hardware.DefaultConfig())
}

func readHost(h *hosttest.Host, cfg hardware.Config) reading {
	return readAll(hardware.Sources(h.Root, "node-1", cfg))
}

func withoutFake(sources []source.Source) []source.Source {
	return slices.DeleteFunc(sources, func(s source.Source) bool { return s.Name == "fake" })
}

// probeOf returns a function that reads one feature again and again with the same probe, as the agent does.
func probeOf(t testing.TB, h *hosttest.Host, name string) func() (*feature.Set, error) {
	for _, s := range hardware.Sources(h.Root, "node-1", hardware.DefaultConfig()) {
		for _, p := range s.Probes {
			if slices.Contains(p.Features, name) {
				return func() (*feature.Set, error) {
					found, err := p.Read()
					return found[name], err
				}
			}
		}
	}
	t.Fatalf("no probe reads %s", name)
	return nil
}

// column returns one attribute of each instance.
func column(s *feature.Set, attribute string) []string {
	var values []string
	for _, instance := range s.Instances() {
		values = append(values, instance.Value(attribute))
	}
	return values
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func (r reading) String() string {
	var out strings.Builder
	line := func(p feature.Pairs) {
		out.WriteString(" ")
		for name, value := range p.All() {
			fmt.Fprintf(&out, " %s=%q", name, value)
		}
		out.WriteString("\n")
	}
	for _, name := range slices.Sorted(maps.Keys(r.features)) {
		set := r.features[name]
		fmt.Fprintln(&out, name)
		if flags := slices.Collect(set.Flags()); len(flags) > 0 {
			fmt.Fprintln(&out, " ", strings.Join(flags, " "))
		}
		if set.Attributes().Len() > 0 {
			line(set.Attributes())
		}
		for _, instance := range set.Instances() {
			line(instance)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.unreadable)) {
		fmt.Fprintf(&out, "%s is unreadable: %v\n", name, r.unreadable[name])
	}
	out.WriteString("\n")
	for _, name := range slices.Sorted(maps.Keys(r.labels)) {
		fmt.Fprintf(&out, "%s=%s\n", name, r.labels[name])
	}
	return out.String()
}

// golden compares got with a file, which UPDATE_GOLDEN=1 rewrites.
func golden(t *testing.T, file, got string) {
	t.Helper()
	if os.Getenv("UPDATE_GOLDEN") != "" {
		if err := os.WriteFile(file, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	same(t, file+" (UPDATE_GOLDEN=1 rewrites it)", got, string(want))
}

func TestFixtureHosts(t *testing.T) {
	for name, build := range machines() {
		t.Run(name, func(t *testing.T) {
			golden(t, "testdata/"+name+".golden", readAll(withoutFake(build(t).sources())).String())
		})
	}
}
