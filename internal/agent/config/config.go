// Package config is the agent's configuration: NFD's worker file, its -options and the flags that override them.
package config

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"earmark.dev/earmark/internal/agent/publish"
	"earmark.dev/earmark/internal/report"
	"earmark.dev/earmark/internal/source/custom"
	"earmark.dev/earmark/internal/source/hardware"
	"earmark.dev/earmark/internal/yamlfile"
)

// DefaultPath is where NFD's worker looks for its file.
const DefaultPath = "/etc/kubernetes/node-feature-discovery/nfd-worker.conf"

// Config is the file's content.
type Config struct {
	Core    Core    `json:"core"`
	Sources Sources `json:"sources"`
	// CustomRules is Sources.Custom, checked and converted.
	CustomRules []custom.Rule `json:"-"`
}

// Core is what concerns no single source.
type Core struct {
	// SleepInterval is the time between polls. Zero or less means none.
	SleepInterval     metav1.Duration   `json:"sleepInterval"`
	FeatureSources    Selection         `json:"featureSources"`
	LabelSources      Selection         `json:"labelSources"`
	LabelWhiteList    *regexp.Regexp    `json:"labelWhiteList"`
	NoPublish         bool              `json:"noPublish"`
	NoPublishFeatures []string          `json:"noPublishFeatures"`
	OwnerRefs         []publish.Owner   `json:"ownerRefs"`
	PublishForm       report.Form       `json:"publishForm"`
	Klog              map[string]string `json:"klog"`

	// Load folds these two retired keys into LabelSources and OwnerRefs.
	Sources     Selection `json:"sources"`
	NoOwnerRefs bool      `json:"noOwnerRefs"`
}

// Sources holds each source's settings.
type Sources struct {
	hardware.Config `json:",inline"`
	Custom          yamlfile.Value `json:"custom"`
}

// Default is the configuration without a file.
func Default() Config {
	return Config{
		Core: Core{
			SleepInterval:  metav1.Duration{Duration: time.Minute},
			FeatureSources: Selection{all},
			LabelSources:   Selection{all},
			OwnerRefs:      []publish.Owner{publish.OwnerNode},
			PublishForm:    report.Compact,
		},
		Sources: Sources{Config: hardware.DefaultConfig()},
	}
}

// Load reads the file at path, which may be missing, then options over it, and last applies flags, which may be nil.
func Load(path, options string, flags func(*Core)) (c Config, warnings []string, err error) {
	c = Default()
	if info, err := os.Stat(path); err == nil && info.Size() > custom.MaxText {
		return c, nil, fmt.Errorf("%s: larger than %d KiB", path, custom.MaxText>>10)
	}
	unused, err := yamlfile.LoadConfig(path, options, &c)
	errs := []error{err}
	for _, w := range unused {
		if strings.EqualFold(w.Path, "sources.local") {
			warnings = append(warnings, w.Position.String()+": retired key; hooks are never run, so have the program write a file in features.d")
		} else {
			warnings = append(warnings, w.String())
		}
	}
	var found []string
	c.CustomRules, found, err = custom.Parse(c.Sources.Custom)
	warnings, errs = append(warnings, found...), append(errs, err)

	found = nil
	if c.Core.Sources != nil {
		found = append(found, "core.sources: retired key, taken as core.labelSources")
		c.Core.LabelSources, c.Core.Sources = c.Core.Sources, nil
	}
	if flags != nil {
		flags(&c.Core)
	}
	more, faults := c.Core.settle()
	where := inputs(path, options != "", flags != nil)
	for _, w := range slices.Concat(found, more, c.Sources.Warnings()) {
		warnings = append(warnings, where+": "+w)
	}
	for _, fault := range faults {
		errs = append(errs, errors.New(where+": "+fault))
	}
	return c, warnings, errors.Join(errs...)
}

// inputs names the places that a value may have come from.
func inputs(path string, options, flags bool) string {
	var places []string
	if path != "" {
		places = append(places, path)
	}
	if options {
		places = append(places, "-options")
	}
	if flags {
		places = append(places, "flags")
	}
	return strings.Join(places, " or ")
}

// settle brings the settings into their final form.
func (c *Core) settle() (warnings, faults []string) {
	if d := c.SleepInterval.Duration; d > 0 && d < time.Second {
		warnings = append(warnings, fmt.Sprintf("core.sleepInterval: %s is too short, so 1s is used", d))
		c.SleepInterval.Duration = time.Second
	}
	warnings = slices.Concat(warnings, c.FeatureSources.check("core.featureSources"), c.LabelSources.check("core.labelSources"))
	for _, name := range c.LabelSources {
		if name != custom.Name && slices.Contains(sourceNames(), name) && c.LabelSources.Has(name) && !c.FeatureSources.Has(name) {
			warnings = append(warnings, fmt.Sprintf("core.labelSources: %s gives no labels, as core.featureSources leaves it out", name))
		}
	}
	if c.PublishForm != report.Compact && c.PublishForm != report.Full {
		faults = append(faults, fmt.Sprintf("core.publishForm: %q is neither compact nor full", c.PublishForm))
	}
	for i, owner := range c.OwnerRefs {
		if !slices.Contains([]publish.Owner{publish.OwnerNode, publish.OwnerPod, publish.OwnerDaemonSet}, owner) {
			faults = append(faults, fmt.Sprintf("core.ownerRefs: %q is not node, pod or ds", owner))
		} else if slices.Contains(c.OwnerRefs[:i], owner) {
			faults = append(faults, fmt.Sprintf("core.ownerRefs: %q is listed twice", owner))
		}
	}
	if c.NoOwnerRefs {
		warnings = append(warnings, "core.noOwnerRefs: retired key, taken as an empty core.ownerRefs")
	}
	if c.NoOwnerRefs || c.OwnerRefs == nil {
		c.OwnerRefs = []publish.Owner{}
	}
	return warnings, faults
}

// Withholds reports whether noPublishFeatures names the feature.
func (c Core) Withholds(feature string) bool {
	return slices.ContainsFunc(c.NoPublishFeatures, func(pattern string) bool {
		prefix, open := strings.CutSuffix(pattern, "*")
		return feature == pattern || open && strings.HasPrefix(feature, prefix)
	})
}
