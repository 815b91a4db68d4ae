package kernel

import (
	"path"
	"strings"

	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/source/hostfs"
)

// loadedModules is absent on a kernel built without module support.
func loadedModules(host hostfs.Dir) *feature.Set {
	text, ok := host.Text("proc/modules")
	if !ok {
		return nil
	}
	return feature.Flags(parseLoaded(text)...)
}

func parseLoaded(text string) []string {
	var names []string
	for line := range strings.Lines(text) {
		if fields := strings.Fields(line); len(fields) > 0 {
			names = append(names, fields[0])
		}
	}
	return names
}

// enabledModules keeps the built-in modules once it has found them: they are fixed until a reboot, while an upgrade
// may delete the file that lists them.
type enabledModules struct{ builtin *feature.Set }

func (m *enabledModules) read(host hostfs.Dir) *feature.Set {
	for _, lib := range []string{"lib", "usr/lib"} {
		if m.builtin != nil || host.Err() != nil {
			break
		}
		if text := host.Value(lib + "/modules/" + release(host) + "/modules.builtin"); text != "" {
			m.builtin = feature.Flags(parseBuiltin(text)...)
		}
	}
	return feature.Union(m.builtin, loadedModules(host))
}

// parseBuiltin names each module as its file does, and also as it would be named if it were loaded.
func parseBuiltin(text string) []string {
	var names []string
	for line := range strings.FieldsSeq(text) {
		if name, ok := strings.CutSuffix(path.Base(line), ".ko"); ok && name != "" {
			names = append(names, name, strings.ReplaceAll(name, "-", "_"))
		}
	}
	return names
}
