package discover

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"

	"earmark.dev/earmark/internal/agent/config"
	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/printable"
	"earmark.dev/earmark/internal/report"
	"earmark.dev/earmark/internal/source"
)

// maxWarnings keeps a folder of the wrong files from flooding the log.
const maxWarnings = 100

// assemble applies the configured filters. A later part's labels win.
func assemble(core config.Core, features feature.Map, parts ...source.Labelled) Result {
	r := Result{Report: report.Report{Features: features, Labels: map[string]string{}, Origins: map[string]string{}}}
	maps.DeleteFunc(features, func(name string, _ *feature.Set) bool { return core.Withholds(name) })
	warnings := 0
	warn := func(text string) {
		if warnings++; warnings <= maxWarnings {
			r.Warnings = append(r.Warnings, message(text))
		}
	}
	for _, part := range parts {
		for _, w := range part.Warnings {
			warn(w)
		}
		for _, u := range part.Unreadable {
			u.Features = slices.DeleteFunc(slices.Clone(u.Features), core.Withholds)
			if u.Reason = message(u.Reason); len(u.Features)+len(u.Origins) > 0 {
				r.Unreadable = append(r.Unreadable, u)
			}
		}
		for _, l := range part.Labels {
			if core.LabelWhiteList != nil && !core.LabelWhiteList.MatchString(l.Key[strings.IndexByte(l.Key, '/')+1:]) {
				continue
			}
			if fault := labelFault(l); fault != "" {
				warn(fmt.Sprintf("%s: label %.100q is left out: %s", l.Where, l.Key, fault))
				continue
			}
			r.Labels[l.Key] = l.Value
			if l.Origin != "" {
				r.Origins[l.Key] = l.Origin
			}
		}
	}
	if warnings > maxWarnings {
		r.Warnings = append(r.Warnings, fmt.Sprintf("%d more warnings are not shown", warnings-maxWarnings))
	}
	return r
}

// message makes text that has a host's names in it fit for a log, a terminal and an annotation, whose room is limited.
func message(text string) string { return printable.Line(fmt.Sprintf("%.500s", text)) }

func labelFault(l source.Label) string {
	if faults := content.IsLabelKey(l.Key); len(faults) > 0 {
		return "its key is not valid: " + faults[0]
	}
	if faults := content.IsLabelValue(l.Value); len(faults) > 0 {
		return fmt.Sprintf("its value %.100q is not valid: %s", l.Value, faults[0])
	}
	return ""
}

// withoutLabels is the part of a source that gives features only.
func withoutLabels(part source.Labelled) source.Labelled {
	part.Labels, part.Unreadable = nil, slices.Clone(part.Unreadable)
	for i := range part.Unreadable {
		part.Unreadable[i].Origins = nil
	}
	return part
}
