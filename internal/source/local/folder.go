// Package local reads features.d, the folder in which other programs on a node leave labels and features.
package local

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/report"
	"earmark.dev/earmark/internal/source"
	"earmark.dev/earmark/internal/source/deadline"
)

const (
	// Name is the source's name in the configuration.
	Name = "local"
	// Dir is the folder, below the host root.
	Dir = "etc/kubernetes/node-feature-discovery/features.d"

	labelFeature   = "local.label"
	featureFeature = "local.feature"
)

// Folder remembers the last good content of each file. It is not safe for concurrent use.
type Folder struct {
	path      string
	files     map[string]*file
	features  feature.Map
	firstScan time.Time
	// trustAt is when the folder will have been quiet, or watched, for long enough to tell what it lacks.
	trustAt time.Time
	trusted bool
}

// Result is what the folder says at one time.
type Result struct {
	Features feature.Map
	source.Labelled
	// Failed says that something could not be read, so that another Scan may do better.
	Failed bool
	// Starting says that the folder was being written when it was first read, and may be incomplete.
	Starting bool
	// Next is when the result may change with no change to the folder. It is zero for never.
	Next time.Time
}

// NewFolder returns a reader of the folder at path, which need not exist.
func NewFolder(path string) *Folder { return &Folder{path: path, files: map[string]*file{}} }

// Scan reads every file.
func (d *Folder) Scan(now time.Time) Result {
	var r Result
	wake := func(t time.Time) { r.Next = deadline.Earliest(r.Next, t) }
	hold := func(file string, err error) {
		u := report.Unreadable{Origins: []string{origin(file)}, Reason: err.Error()}
		// A refused link never gave a feature, so rules need not wait for it.
		if !errors.Is(err, errLeavesFolder) {
			u.Features = []string{featureFeature, labelFeature}
		}
		r.Unreadable = append(r.Unreadable, u)
	}

	modified, folderErr := d.read(now)
	if folderErr != nil {
		r.Failed = true
		hold("", folderErr)
	} else if r.Starting = d.starting(modified, now); r.Starting {
		hold("", fmt.Errorf("%s: it was being written when the agent started", d.path))
		wake(d.trustAt)
	}

	labels, features := map[string]string{}, map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(d.files)) {
		f := d.files[name]
		if folderErr == nil {
			f.advance(now, wake)
		}
		if f.err != nil {
			r.Failed = true
			hold(name, f.err)
		} else if f.modified.IsZero() && len(f.shown) == 0 {
			delete(d.files, name)
		}
		r.Warnings = append(r.Warnings, f.warnings...)
		for _, key := range slices.Sorted(maps.Keys(f.shown)) {
			e := f.shown[key]
			if !e.noFeature {
				features[key] = e.value
			}
			if !e.noLabel {
				labels[key] = e.value
				r.Labels = append(r.Labels, source.Label{
					Key: key, Value: e.value, Origin: origin(name), Where: fmt.Sprintf("%s/%s:%d", d.path, name, e.line),
				})
			}
		}
	}
	// The rule engine remembers its results by the address of a set.
	if found := (feature.Map{labelFeature: feature.Attributes(labels), featureFeature: feature.Attributes(features)}); !found.Equal(d.features) {
		d.features = found
	}
	r.Features = d.features
	return r
}

func origin(file string) string { return source.Origin(report.FileOrigin, file) }

// read observes each file that is in the folder or was, and returns the time of the latest write.
func (d *Folder) read(now time.Time) (modified time.Time, err error) {
	readings, modified, err := readFolder(d.path, d.files)
	if err != nil {
		return time.Time{}, err
	}
	for name := range readings {
		if d.files[name] == nil {
			d.files[name] = &file{}
		}
	}
	for name, f := range d.files {
		f.observe(readings[name], now)
	}
	return modified, nil
}

// starting stands in for the memory that a new process lacks: a file written just now may be half written.
func (d *Folder) starting(modified, now time.Time) bool {
	if d.trusted {
		return false
	}
	if d.firstScan.IsZero() {
		d.firstScan = now
	}
	// A time in the future comes from another clock, and says nothing.
	if modified.After(now.Add(source.SettleTime)) {
		modified = d.firstScan
	}
	d.trustAt = modified.Add(source.SettleTime)
	d.trusted = !now.Before(d.trustAt) || now.Sub(d.firstScan) >= maxLinger
	return !d.trusted
}
