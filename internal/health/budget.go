package health

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"earmark.dev/earmark/api/v1alpha1"
)

// budget caps the remediations that one check starts in a sliding window. The zero value has no cap.
type budget struct {
	most   int
	window time.Duration
	spent  []remediation
}

// remediation is one entry of the record that lets a budget survive a restart.
type remediation struct {
	Machine string `json:"machine"`
	// Episode tells one failure of a Machine from its next, so that a write which is tried again is counted once.
	Episode int64     `json:"episode"`
	At      time.Time `json:"at"`
}

func parseBudget(options map[string]string) (budget, error) {
	text, ok := options[v1alpha1.BudgetAnnotation]
	if !ok {
		return budget{}, nil
	}
	count, period, _ := strings.Cut(text, "/")
	most, countErr := strconv.Atoi(strings.TrimSpace(count))
	window, periodErr := time.ParseDuration(strings.TrimSpace(period))
	if countErr != nil || periodErr != nil || most < 1 || window <= 0 {
		return budget{}, fmt.Errorf(`annotation %s: %q is not a count and a duration, such as "3/1h"`, v1alpha1.BudgetAnnotation, text)
	}
	b := budget{most: most, window: window}
	if record, ok := options[v1alpha1.RemediationsAnnotation]; ok {
		if err := json.Unmarshal([]byte(record), &b.spent); err != nil {
			return budget{}, fmt.Errorf("annotation %s: %w; remove it to start the budget afresh", v1alpha1.RemediationsAnnotation, err)
		}
	}
	return b, nil
}

// spend records a remediation, if there is room for it.
func (b *budget) spend(machine string, episode, now time.Time) bool {
	if b.most == 0 {
		return true
	}
	b.spent = slices.DeleteFunc(b.spent, func(r remediation) bool { return now.After(r.At.Add(b.window)) })
	if slices.ContainsFunc(b.spent, func(r remediation) bool { return r.Machine == machine && r.Episode == episode.Unix() }) {
		return true
	}
	if len(b.spent) >= b.most {
		return false
	}
	b.spent = append(b.spent, remediation{machine, episode.Unix(), now.UTC().Truncate(time.Second)})
	return true
}

// renewsAt is when a budget that is used up has room again.
func (b *budget) renewsAt() time.Time {
	return b.spent[len(b.spent)-b.most].At.Add(b.window)
}

// record is the annotation's value, or "" if there is nothing to keep.
func (b *budget) record() string {
	if len(b.spent) == 0 {
		return ""
	}
	text, _ := json.Marshal(b.spent) // Strings, numbers and recent times always encode.
	return string(text)
}
