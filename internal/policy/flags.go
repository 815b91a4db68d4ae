package policy

import (
	"fmt"

	"earmark.dev/earmark/internal/daemon"
	"earmark.dev/earmark/internal/version"
	"earmark.dev/earmark/internal/yamlfile"
)

// DefaultConfigPath is where NFD's master looks for its file.
const DefaultConfigPath = "/etc/kubernetes/node-feature-discovery/nfd-master.conf"

// Flags are those flags of NFD's master that give Settings.
type Flags struct {
	// ConfigPath is the value of -config.
	ConfigPath string

	all     *daemon.Flags
	options string
	gates   daemon.Gates
	given   Settings
}

// AddFlags declares the flags.
func AddFlags(all *daemon.Flags) *Flags {
	f := &Flags{all: all}
	c, defaults := &f.given.Config, DefaultConfig()
	all.StringVar(&f.ConfigPath, "config", DefaultConfigPath, "configuration `file`")
	all.StringVar(&f.options, "options", "", "YAML or JSON `text` that overrides the configuration file")
	all.Var(&f.gates, "feature-gates", "`Name=bool` pairs: DisableAutoPrefix, NodeFeatureGroupAPI")
	all.StringVar(&f.given.Instance, "instance", "", "`name` that keeps this controller's annotations and Lease apart from another's")
	all.BoolVar(&f.given.AwaitTolerations, "await-tolerations", false, "withhold a NoExecute taint until Earmark's own pods tolerate it")
	all.BoolVar(&c.NoPublish, "no-publish", false, "evaluate, but write no Node")
	all.BoolVar(&c.EnableTaints, "enable-taints", false, "let rules taint Nodes")
	all.Var((*daemon.List)(&c.ExtraLabelNs), "extra-label-ns", "comma-separated label `domains` to allow")
	all.Var((*daemon.List)(&c.DenyLabelNs), "deny-label-ns", "comma-separated label `domains` to refuse; *.example.com covers subdomains")
	all.StringVar(&c.LabelWhiteList, "label-whitelist", "", "`regexp` that a label's name, after the /, must match")
	all.DurationVar(&c.ResyncPeriod.Duration, "resync-period", defaults.ResyncPeriod.Duration, "how often every node is evaluated again from the caches; 0 for never")
	all.IntVar(&c.Parallelism, "nfd-api-parallelism", defaults.Parallelism, "most Node writes in flight")
	all.Int64Var(&c.InformerPageSize, "informer-page-size", defaults.InformerPageSize, "objects in a page of a list; 0 turns paging off")
	return f
}

// Settings reads the file and -options, and lets the flags that were given win. The caller fills in Namespace.
func (f *Flags) Settings() (Settings, []yamlfile.Warning, error) {
	s, given := f.given, f.given.Config
	s.Config = DefaultConfig()
	s.DisableAutoPrefix, s.NoGroups, s.Version = f.gates.DisableAutoPrefix, f.gates.NoGroups, version.String()
	warnings, err := yamlfile.LoadConfig(f.ConfigPath, f.options, &s.Config)
	if err != nil {
		return Settings{}, warnings, err
	}
	c := &s.Config
	for name, apply := range map[string]func(){
		"no-publish":          func() { c.NoPublish = given.NoPublish },
		"enable-taints":       func() { c.EnableTaints = given.EnableTaints },
		"extra-label-ns":      func() { c.ExtraLabelNs = given.ExtraLabelNs },
		"deny-label-ns":       func() { c.DenyLabelNs = given.DenyLabelNs },
		"label-whitelist":     func() { c.LabelWhiteList = given.LabelWhiteList },
		"resync-period":       func() { c.ResyncPeriod = given.ResyncPeriod },
		"nfd-api-parallelism": func() { c.Parallelism = given.Parallelism },
		"informer-page-size":  func() { c.InformerPageSize = given.InformerPageSize },
	} {
		if f.all.Given(name) {
			apply()
		}
	}
	if err := c.Validate(); err != nil {
		return Settings{}, warnings, fmt.Errorf("%s, with -options and flags: %w", f.ConfigPath, err)
	}
	return s, warnings, CheckInstance(s.Instance)
}
