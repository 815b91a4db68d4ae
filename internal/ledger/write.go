package ledger

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"earmark.dev/earmark/internal/nodeplan"
	"earmark.dev/earmark/internal/policy"
)

// Entries returns the annotations that Read turns back into l. Taints are listed in the given order, as NFD lists them.
// held is the text for people, or "".
func (n Names) Entries(l Ledger, taintOrder []nodeplan.Key, held string) []nodeplan.Entry {
	r := record{Version: formatVersion, From: map[Source][]string{}, Displaced: map[string][3]string{}, Memory: l.Memory}
	names := [nodeplan.Condition][]string{nodeplan.Label: make([]string, 0, len(l.Owned))}
	var taints []nodeplan.Key
	for key, claim := range l.Owned {
		switch key.Kind {
		case nodeplan.Taint:
			taints = append(taints, key)
		case nodeplan.Condition:
		default:
			names[key.Kind] = append(names[key.Kind], strings.TrimPrefix(key.Name, policy.DefaultPrefix))
		}
		if len(l.Sources[key]) > 0 || isBare(key) || claim.Displaced != nil {
			for _, source := range l.SourcesOf(key) {
				r.From[source] = append(r.From[source], keyText(key))
			}
		}
		if was := claim.Displaced; was != nil {
			r.Displaced[keyText(key)] = [3]string{was.Text, was.Reason, was.Message}
		}
	}
	for _, list := range r.From {
		slices.Sort(list)
	}
	for _, list := range names {
		slices.Sort(list)
	}
	slices.SortFunc(taints, func(a, b nodeplan.Key) int {
		return cmp.Or(cmp.Compare(slices.Index(taintOrder, a), slices.Index(taintOrder, b)), a.Compare(b))
	})
	for _, key := range taints {
		taint := key.AsTaint(l.Owned[key].Text)
		names[nodeplan.Taint] = append(names[nodeplan.Taint], taint.ToString())
	}

	var tracking [nodeplan.Condition]string
	entries := make([]nodeplan.Entry, 0, len(tracking)+4)
	entry := func(name, text string) {
		entries = append(entries, nodeplan.Entry{Name: name, Text: text, Absent: text == ""})
	}
	for kind, list := range names {
		tracking[kind] = strings.Join(list, ",")
		entry(n.Tracking[kind], tracking[kind])
	}
	r.Sum = checksum(tracking)
	entry(n.Record, r.text(len(l.Owned)))
	entry(n.Held, held)
	for _, name := range n.obsolete {
		entry(name, "")
	}
	return entries
}

// text is empty when there is nothing to remember, so that a Node that Earmark has no word on is left alone.
func (r record) text(keys int) string {
	if keys == 0 && !r.Reported && !r.Inherited && len(r.Vendors)+len(r.MatchedSince)+len(r.Applied)+len(r.Disrupted)+len(r.Stripped) == 0 {
		return ""
	}
	// Only a time outside the years 0 to 9999 could fail, and none comes from Read or from a clock.
	text, _ := json.Marshal(r, json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	return string(text)
}
