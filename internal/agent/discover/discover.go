// Package discover turns a host's sources into a report, keeps the last good answer of whatever cannot be read,
// and reads again only what may have changed.
package discover

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	nfd "sigs.k8s.io/node-feature-discovery/api/nfd/v1alpha1"

	"earmark.dev/earmark/internal/agent/config"
	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/report"
	"earmark.dev/earmark/internal/source"
	"earmark.dev/earmark/internal/source/custom"
	"earmark.dev/earmark/internal/source/deadline"
	"earmark.dev/earmark/internal/source/hardware"
	"earmark.dev/earmark/internal/source/local"
)

// Host says which machine to read.
type Host struct {
	// Root is where the host's file system is.
	Root string
	Node string
	// CustomDir holds files of custom rules. It is not below Root, and may be empty.
	CustomDir string
}

// Result is the outcome of one reading.
type Result struct {
	report.Report
	// Warnings name what was left out as invalid.
	Warnings []string
	Took     time.Duration
}

// Discoverer remembers a host's last good features. Only Healthy may be called while Run or Once is running.
type Discoverer struct {
	config config.Config
	probes []*probe
	// restUntil is the first time at which a device event may cause a reading.
	restUntil time.Time

	folder      *local.Folder // nil if the source is off
	folderPath  string
	folderStale bool
	folderRetry retry
	files       local.Result

	rules      *custom.Source // nil if the source is off
	rulesRetry retry
	rulesNext  time.Time

	watchDevices func(context.Context, func(subsystem string)) error
	busySince    atomic.Pointer[time.Time]
}

// New returns a Discoverer that has read nothing yet.
func New(host Host, c config.Config) *Discoverer {
	return newWith(hardware.Sources(host.Root, host.Node, c.Sources.Config), host, c)
}

func newWith(sources []source.Source, host Host, c config.Config) *Discoverer {
	d := &Discoverer{config: c, folderStale: true, watchDevices: watchDevices}
	for _, s := range sources {
		if !c.Core.FeatureSources.Has(s.Name) {
			continue
		}
		for _, p := range s.Probes {
			d.probes = append(d.probes, &probe{Probe: p, source: s.Name, labelled: c.Core.LabelSources.Has(s.Name), stale: true})
		}
	}
	if c.Core.FeatureSources.Has(local.Name) {
		d.folderPath = filepath.Join(host.Root, local.Dir)
		d.folder = local.NewFolder(d.folderPath)
	}
	if c.Core.LabelSources.Has(custom.Name) {
		d.rules = custom.NewSource(c.CustomRules, host.CustomDir)
	}
	return d
}

// refresh reads what is stale or due.
func (d *Discoverer) refresh() Result {
	start := time.Now()
	d.busySince.Store(&start)
	defer d.busySince.Store(nil)

	for _, p := range d.probes {
		if p.stale || deadline.Due(p.retry.at, start) {
			p.read()
			d.restUntil = time.Now().Add(min(restFactor*time.Since(start), deviceRecheck))
		}
	}
	if now := time.Now(); d.folder != nil && (d.folderStale || deadline.Due(d.files.Next, now) || deadline.Due(d.folderRetry.at, now)) {
		d.files, d.folderStale = d.folder.Scan(now), false
		d.folderRetry.note(d.files.Failed, now)
	}

	features := feature.Map{}
	var builtIn source.Labelled
	for _, p := range d.probes {
		maps.Copy(features, p.features)
		for key, value := range p.labels {
			builtIn.Labels = append(builtIn.Labels, source.Label{Key: nfd.FeatureLabelNs + "/" + key, Value: value, Where: "source " + p.source})
		}
		if p.err != nil {
			builtIn.Unreadable = append(builtIn.Unreadable, p.unreadable())
		}
	}
	maps.Copy(features, d.files.Features)

	var ruled custom.Result
	if d.rules != nil {
		ruled = d.rules.Evaluate(View(features, slices.Concat(builtIn.Unreadable, d.files.Unreadable)), time.Now())
		d.rulesNext = ruled.Next
		d.rulesRetry.note(ruled.Failed, time.Now())
	}
	files := d.files.Labelled
	if !d.config.Core.LabelSources.Has(local.Name) {
		files = withoutLabels(files)
	}
	result := assemble(d.config.Core, features, builtIn, ruled.Labelled, files)
	result.Took = time.Since(start)
	return result
}

// View is how rules see features of which some are unreadable.
func View(features feature.Map, unreadable []report.Unreadable) feature.View {
	view := feature.View{Sets: features, Unknown: map[string]string{}}
	for _, u := range unreadable {
		for _, name := range u.Features {
			view.Unknown[name] = u.Reason
		}
	}
	return view
}

// Check returns an error if Root is no folder, where every feature would look absent.
func (h Host) Check() error {
	if info, err := os.Stat(h.Root); err != nil {
		return fmt.Errorf("host root: %w", err)
	} else if !info.IsDir() {
		return fmt.Errorf("host root: %s is not a folder", h.Root)
	}
	return nil
}
