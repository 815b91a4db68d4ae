package migrate

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"earmark.dev/earmark/internal/yamlfile"
)

const configDir = "/etc/kubernetes/node-feature-discovery"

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

// within returns a path as seen from a folder, which is "" for the folder itself.
func within(folder, name string) (string, bool) {
	rest, ok := strings.CutPrefix(path.Clean(name)+"/", path.Clean(folder)+"/")
	return strings.TrimSuffix(rest, "/"), ok
}

func (w *Workload) volume(m corev1.VolumeMount) corev1.Volume {
	// The API server accepts no mount without its volume.
	return w.pod.Spec.Volumes[slices.IndexFunc(w.pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == m.Name })]
}

// locate returns the volume that holds a path of the container, and the path in that volume.
func (w *Workload) locate(name string) (volume corev1.Volume, inside string, found bool) {
	longest := -1
	for _, m := range w.container.VolumeMounts {
		if rest, ok := within(m.MountPath, name); ok && len(m.MountPath) > longest {
			longest, volume, inside = len(m.MountPath), w.volume(m), path.Join(m.SubPath, rest)
		}
	}
	return volume, inside, longest >= 0
}

// onHost returns the host's path for one of the container, or "".
func (w *Workload) onHost(name string) string {
	if volume, inside, _ := w.locate(name); volume.HostPath != nil {
		return path.Join(volume.HostPath.Path, inside)
	}
	return ""
}

// file is a program's configuration file. Its name is for messages.
type file struct{ name, text string }

func (s *survey) configFile(w *Workload) (file, error) {
	name := cmp.Or(w.flags().value("config"), path.Join(configDir, w.Program+".conf"))
	volume, key, mounted := w.locate(name)
	if !mounted {
		return file{name: w.String()}, nil
	}
	if volume.ConfigMap == nil {
		return file{name: w.String()}, fmt.Errorf("%s reads %s from the volume %s, which is not a ConfigMap", w, name, volume.Name)
	}
	if items := volume.ConfigMap.Items; len(items) > 0 {
		at := slices.IndexFunc(items, func(item corev1.KeyToPath) bool { return item.Path == key })
		if at < 0 {
			return file{name: w.String()}, nil
		}
		key = items[at].Key
	}
	return file{
		name: fmt.Sprintf("ConfigMap %s/%s, key %s", w.Namespace, volume.ConfigMap.Name, key),
		text: s.configMaps[[2]string{w.Namespace, volume.ConfigMap.Name}][key],
	}, nil
}

// load gives the file to one of the programs' own loaders, which take a path, and puts its name in their messages.
func (f file) load(loader func(path string) (warnings []string, err error)) ([]string, error) {
	temporary, err := os.CreateTemp("", "earmark-migrate-")
	if err != nil {
		return nil, err
	}
	defer os.Remove(temporary.Name())
	_, err = temporary.WriteString(f.text)
	if err := errors.Join(err, temporary.Close()); err != nil {
		return nil, err
	}
	warnings, err := loader(temporary.Name())
	for i, w := range warnings {
		warnings[i] = strings.ReplaceAll(w, temporary.Name(), f.name)
	}
	if err != nil {
		err = errors.New(strings.ReplaceAll(err.Error(), temporary.Name(), f.name))
	}
	return warnings, err
}

// tree is YAML of a shape that only its reader knows.
type tree = map[string]any

func (f file) tree() (tree, error) {
	documents, err := yamlfile.Parse(f.name, []byte(f.text))
	if err != nil || len(documents) == 0 {
		return nil, err
	}
	content, _ := forHelm(documents[0]).(tree) // The loader has refused any other shape.
	return content, nil
}

// forHelm makes text of every value that Helm would spell another way, such as 0300, 1.10 and 1000000.
func forHelm(v yamlfile.Value) any {
	switch v.Kind() {
	case yamlfile.Null:
		return nil
	case yamlfile.List:
		list := []any{}
		for _, item := range v.Items() {
			list = append(list, forHelm(item))
		}
		return list
	case yamlfile.Mapping:
		object := tree{}
		for _, f := range v.Fields() {
			object[f.Key] = forHelm(f.Value)
		}
		return object
	case yamlfile.Scalar:
	}
	text := v.Text()
	if n, err := strconv.ParseInt(text, 10, 20); !v.Quoted() && err == nil && strconv.FormatInt(n, 10) == text {
		return n
	} else if !v.Quoted() && (text == "true" || text == "false") {
		return text == "true"
	}
	return text
}
