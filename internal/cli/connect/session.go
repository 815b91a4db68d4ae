package connect

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/tools/cache"

	"earmark.dev/earmark/internal/cli/view"
	"earmark.dev/earmark/internal/cluster"
	"earmark.dev/earmark/internal/daemon"
	"earmark.dev/earmark/internal/impact"
	"earmark.dev/earmark/internal/manifest"
	"earmark.dev/earmark/internal/mirror"
	"earmark.dev/earmark/internal/policy"
	"earmark.dev/earmark/internal/rule"
	"earmark.dev/earmark/internal/snapshot"
)

// Session is one command's view of a cluster or of files.
type Session struct {
	// Settings may be changed until the first load.
	Settings policy.Settings
	// Installed is set if a live controller has published the settings.
	Installed bool
	// Clients is zero offline.
	Clients cluster.Clients
	// BareNodes is set if the Nodes are made up from feature dumps.
	BareNodes bool
	Language  rule.Language
	// Now is the time to decide at, which for a snapshot is when it was taken.
	Now      time.Time
	Progress *view.Progress

	command *cobra.Command
	offline *snapshot.Snapshot
	whole   *cluster.Store
	// assumed is set if the settings are only the defaults.
	assumed bool

	mu    sync.Mutex
	notes []string
}

// lack notes something that cannot be told, once.
func (s *Session) lack(note string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Contains(s.notes, note) {
		s.notes = append(s.notes, note)
	}
}

// Finish clears the progress line and says, on standard error, what could not be told. It returns those notes.
func (s *Session) Finish() []string {
	s.Progress.Clear()
	slices.Sort(s.notes)
	for _, note := range s.notes {
		s.Progress.Remark("note", note)
	}
	return s.notes
}

// NoteAssumptions is for a command whose answer depends on the controller's configuration.
func (s *Session) NoteAssumptions() {
	if s.assumed {
		s.lack(ErrNoInstall.Error() + ", so the defaults are assumed; --config gives another")
	}
}

// Fleet loads every node.
func (s *Session) Fleet() (_ *cluster.Store, err error) {
	if s.whole == nil {
		// A command soon ends, so time matters more than memory.
		daemon.DefaultGOGC(300)
		s.whole, err = s.load("")
	}
	return s.whole, err
}

// Node loads at least one node, which must exist.
func (s *Session) Node(name string) (store *cluster.Store, err error) {
	if s.offline != nil {
		store, err = s.Fleet()
	} else if name != "" {
		store, err = s.load(name)
	}
	if err == nil && (store == nil || store.Node(name) == nil) {
		return nil, fmt.Errorf("there is no Node %q", name)
	}
	return store, err
}

func (s *Session) load(node string) (*cluster.Store, error) {
	p, err := policy.New(s.Settings)
	if err != nil {
		return nil, fmt.Errorf("the controller's configuration: %w", err)
	}
	store := cluster.NewStore(p)
	if s.offline != nil {
		store.Restore(&s.offline.Cluster, s.Language)
		return store, nil
	}
	s.Progress.Say("Reading Nodes, features and rules")
	defer s.Progress.Clear()
	if err := store.Load(s.command.Context(), s.Clients, s.Language, node); err != nil {
		return nil, err
	}
	s.Now = time.Now()
	return store, nil
}

// Pods returns at least the pods that run on some nodes, or with nil on any.
func (s *Session) Pods(nodes []string) ([]impact.Pod, error) {
	if s.offline != nil {
		return s.offline.Pods, nil
	}
	var selectors []fields.Selector
	for _, node := range nodes {
		selectors = append(selectors, fields.OneTermEqualSelector("spec.nodeName", node))
	}
	if nodes == nil {
		selectors = append(selectors, fields.Everything())
	}
	s.Progress.Say("Reading pods")
	defer s.Progress.Clear()
	lists := make([][]impact.Pod, len(selectors))
	group, ctx := errgroup.WithContext(s.command.Context())
	group.SetLimit(8)
	for i, selector := range selectors {
		group.Go(func() (err error) {
			source := mirror.Typed("pods", cache.NewListWatchFromClient(s.Clients.Core.RESTClient(), "pods", "", selector), impact.ShrinkPod)
			source.PageSize = 1000
			lists[i], err = source.List(ctx)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, s.Clients.Excuse(err, "you may not list the pods of all namespaces, so no pod is named")
	}
	return slices.DeleteFunc(slices.Concat(lists...), func(p impact.Pod) bool { return p.Node == "" }), nil
}

// ReadFiles loads files, folders or "-". It shows their warnings, and fails on their faults.
func (s *Session) ReadFiles(paths []string, recursive bool) (*manifest.Files, error) {
	files, err := manifest.Load(paths, s.command.InOrStdin(), recursive)
	if err != nil {
		return nil, err
	}
	for _, finding := range files.Findings {
		if finding.Warning {
			s.Progress.Remark("warning", finding.String())
		}
	}
	return files, files.Err()
}
