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
	content, _ := forHelm(documents[0], false).(tree) // The loader has refused any other shape.
	return content, nil
}

// forHelm makes text of every value that Helm would spell another way, such as 0300, 1.10 and 1000000, and of all
// values in the sections where the chart takes only text.
func forHelm(v yamlfile.Value, onlyText bool) any {
	switch v.Kind() {
	case yamlfile.Null:
		return nil
	case yamlfile.List:
		list := []any{}
		for _, item := range v.Items() {
			list = append(list, forHelm(item, onlyText))
		}
		return list
	case yamlfile.Mapping:
		object := tree{}
		for _, f := range v.Fields() {
			object[f.Key] = forHelm(f.Value, onlyText || f.Key == "custom" || f.Key == "pci" || f.Key == "usb")
		}
		return object
	case yamlfile.Scalar:
	}
	text := v.Text()
	if onlyText || v.Quoted() {
		return text
	}
	if n, err := strconv.ParseInt(text, 10, 20); err == nil && strconv.FormatInt(n, 10) == text {
		return n
	} else if text == "true" || text == "false" {
		return text == "true"
	}
	return text
}
