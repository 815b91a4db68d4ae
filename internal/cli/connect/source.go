package connect

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"earmark.dev/earmark/internal/cli/view"
	"earmark.dev/earmark/internal/daemon"
	"earmark.dev/earmark/internal/manifest"
	"earmark.dev/earmark/internal/policy"
	"earmark.dev/earmark/internal/rule/cel"
	"earmark.dev/earmark/internal/snapshot"
	"earmark.dev/earmark/internal/version"
	"earmark.dev/earmark/internal/yamlfile"
)

// usualNamespace stands in where no install says which is Earmark's.
const usualNamespace = "earmark"

// Source is the flags that say what a command looks at: a cluster, a snapshot of one, or feature dumps.
type Source struct {
	Flags
	Snapshot string
	Features []string
	// ControllerConfig replaces the published configuration.
	ControllerConfig string
}

// AddOffline declares the flags that stand in for a cluster.
func (s *Source) AddOffline(c *cobra.Command) {
	c.Flags().StringVar(&s.Snapshot, "snapshot", "", "read this `file` from earmark snapshot, not a cluster")
	c.Flags().StringArrayVar(&s.Features, "features", nil, "read feature dumps from this `path`, not a cluster")
	_ = c.MarkFlagFilename("snapshot", "json")
}

// AddConfig declares the flag for a controller's configuration file.
func (s *Source) AddConfig(c *cobra.Command) {
	c.Flags().StringVar(&s.ControllerConfig, "config", "", "use this controller configuration `file`, not the published one")
}

// Open finds the settings. It reads no Node yet.
func (s *Source) Open(c *cobra.Command) (*Session, error) {
	session := &Session{Progress: view.NewProgress(c.ErrOrStderr()), Language: cel.New(), Now: time.Now(), command: c}
	session.Settings = policy.Settings{Config: policy.DefaultConfig(), Namespace: cmp.Or(s.Namespace, usualNamespace), Instance: s.Instance, Version: version.String()}
	var err error
	switch {
	case s.Snapshot != "" && len(s.Features) > 0:
		return nil, daemon.Exit(daemon.ExitUsage, errors.New("give --snapshot or --features, not both"))
	case s.Snapshot != "":
		err = s.openSnapshot(session)
	case len(s.Features) > 0:
		err = s.openFeatures(session)
	default:
		err = s.openCluster(session)
	}
	if err != nil {
		return nil, err
	}
	return session, nil
}

func (s *Source) openCluster(session *Session) (err error) {
	if session.Clients, err = s.Clients(); err != nil {
		return err
	}
	session.Clients.Lacking = session.lack
	published, err := s.Settings(session.command.Context(), session.Clients)
	switch {
	case err == nil:
		session.Settings, session.Installed = published, true
	case errors.Is(err, ErrNoInstall):
	case s.ControllerConfig == "":
		return err
	default:
		if err := session.Clients.Excuse(err, "you may not read the controller's configuration, so its flags are not known"); err != nil {
			return err
		}
	}
	session.assumed = !session.Installed && s.ControllerConfig == ""
	return s.configure(session)
}

func (s *Source) openSnapshot(session *Session) (err error) {
	in := session.command.InOrStdin()
	if s.Snapshot != manifest.Stdin {
		file, err := os.Open(s.Snapshot)
		if err != nil {
			return err
		}
		defer file.Close()
		in = file
	}
	session.Progress.Say("Reading " + s.Snapshot)
	defer session.Progress.Clear()
	if session.offline, err = snapshot.Read(s.Snapshot, in); err != nil {
		return err
	}
	session.Settings, session.Now = session.offline.Settings, session.offline.Taken
	for _, note := range session.offline.Notes {
		session.lack("when the snapshot was taken: " + note)
	}
	return s.configure(session)
}

func (s *Source) openFeatures(session *Session) error {
	files, err := session.ReadFiles(s.Features, false)
	if err != nil {
		return err
	}
	// With no install to say otherwise, all that a rule gives is shown.
	session.Settings.Config.EnableTaints = true
	if err := s.configure(session); err != nil {
		return err
	}
	if session.offline, err = snapshot.FromFeatures(files, session.Settings, session.Now); err != nil {
		return err
	}
	session.Settings, session.BareNodes = session.offline.Settings, true
	return nil
}

func (s *Source) configure(session *Session) (err error) {
	if s.ControllerConfig != "" {
		session.Settings.Config, err = ReadConfig(s.ControllerConfig, session.Progress)
	}
	return err
}

// ReadConfig reads the controller's configuration file that --config names, and shows its warnings.
func ReadConfig(path string, progress *view.Progress) (policy.Config, error) {
	config := policy.DefaultConfig()
	// The controller takes a missing file for an empty one, but here it is a slip.
	if _, err := os.Stat(path); err != nil {
		return config, fmt.Errorf("--config: %w", err)
	}
	warnings, err := yamlfile.LoadConfig(path, "", &config)
	for _, w := range warnings {
		progress.Remark("warning", w.String())
	}
	if err != nil {
		return config, err
	}
	if err := config.Validate(); err != nil {
		return config, fmt.Errorf("%s: %w", path, err)
	}
	return config, nil
}
