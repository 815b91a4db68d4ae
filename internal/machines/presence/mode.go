// Package presence notices Cluster API's own manager, and decides how much Earmark may write because of it.
package presence

import (
	"slices"
	"strings"
	"time"

	"earmark.dev/earmark/internal/machines/capi"
)

// The reasons of a Mode.
const (
	// Standalone means that the manager is not installed.
	Standalone = "Standalone"
	// TakenOver means that it is installed but not running, and that Earmark was told to do its work.
	TakenOver = "TakenOver"
	// BesideClusterAPI means that Earmark writes nothing that the manager writes.
	BesideClusterAPI = "BesideClusterAPI"
	// DetectionFailed means the same, because nobody could tell whether the manager is there.
	DetectionFailed = "DetectionFailed"
)

// Choice is what the user asked for.
type Choice string

// The values of Choice.
const (
	Auto     Choice = "auto"
	Beside   Choice = "beside"
	TakeOver Choice = "take-over"
)

// Sign is an object that shows the manager to be installed.
type Sign struct {
	// What names the object.
	What string
	// Running is set for a Deployment that has or wants pods, and RunningUntil for a Lease.
	Running      bool
	RunningUntil time.Time
	// Args is a Deployment's command line.
	Args []string
}

// Mode is the mode in force.
type Mode struct {
	capi.Notice
	// Args is the manager's command line, as far as it is known.
	Args []string
}

// Beside reports whether Cluster API's manager must be left to do its work.
func (m Mode) Beside() bool { return m.Reason != Standalone && m.Reason != TakenOver }

// Equal reports whether two modes are the same in every way.
func (m Mode) Equal(o Mode) bool { return m.Notice == o.Notice && slices.Equal(m.Args, o.Args) }

// Decide gives the mode. unreadable names the kinds of sign that could not be looked for.
func Decide(choice Choice, signs []Sign, unreadable []string, now time.Time) Mode {
	const only = "Earmark syncs only extra keys, reports verdicts and serves scale from zero"
	var mode Mode
	var found, running []string
	for _, s := range slices.SortedFunc(slices.Values(signs), func(a, b Sign) int { return strings.Compare(a.What, b.What) }) {
		found, mode.Args = append(found, s.What), append(mode.Args, s.Args...)
		if s.Running || now.Before(s.RunningUntil) {
			running = append(running, s.What)
		}
	}
	switch {
	case choice == Beside:
		mode.Notice = capi.Noticef(BesideClusterAPI, "-mode is beside, so %s", only)
	case choice == TakeOver && len(running) > 0:
		mode.Notice = capi.Noticef(BesideClusterAPI, "Cluster API's manager is running (%s), so %s", strings.Join(running, ", "), only)
	case choice != TakeOver && len(found) > 0:
		mode.Notice = capi.Noticef(BesideClusterAPI, "Cluster API's manager is installed (%s), so %s", strings.Join(found, ", "), only)
	case len(unreadable) > 0:
		mode.Notice = capi.Noticef(DetectionFailed, "Cannot look for Cluster API's manager among %s, so %s", strings.Join(unreadable, ", "), only)
	case len(found) > 0:
		mode.Notice = capi.Noticef(TakenOver, "Cluster API's manager is not running and -mode is take-over, so Earmark syncs Nodes and runs health checks")
	default:
		mode.Notice = capi.Noticef(Standalone, "Cluster API's manager is not installed, so Earmark syncs Nodes and runs health checks")
	}
	return mode
}
