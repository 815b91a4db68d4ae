// Package config is the exporter's configuration file. It stands apart so that the commands that check one need not link gRPC.
package config

import (
	"k8s.io/apimachinery/pkg/util/sets"

	"earmark.dev/earmark/internal/yamlfile"
)

// Config is the configuration file.
type Config struct {
	ExcludeList map[string][]string `json:"excludeList"`
}

// Excluded returns the resources that the configuration file hides on a node. The file may be missing.
func Excluded(path, node string) (sets.Set[string], []yamlfile.Warning, error) {
	var config Config
	warnings, err := yamlfile.LoadConfig(path, "", &config)
	if err != nil {
		return nil, nil, err
	}
	return sets.New(config.ExcludeList["*"]...).Insert(config.ExcludeList[node]...), warnings, nil
}
