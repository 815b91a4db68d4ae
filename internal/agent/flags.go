package agent

import (
	"fmt"
	"io"
	"os"
	"slices"

	"k8s.io/klog/v2"

	"earmark.dev/earmark/internal/agent/config"
	"earmark.dev/earmark/internal/agent/discover"
	"earmark.dev/earmark/internal/agent/publish"
	"earmark.dev/earmark/internal/daemon"
	"earmark.dev/earmark/internal/printable"
	"earmark.dev/earmark/internal/report"
	"earmark.dev/earmark/internal/source/custom"
)

// settings is all that the command line, the environment and the configuration file say.
type settings struct {
	*daemon.Flags
	config  config.Config
	host    discover.Host
	oneshot bool
}

func parse(args []string, out io.Writer) (*settings, error) {
	s := &settings{Flags: daemon.NewFlags(Program, out), host: discover.Host{Node: os.Getenv("NODE_NAME")}}
	path := s.String("config", config.DefaultPath, "configuration `file`, which may be missing")
	options := s.String("options", "", "configuration as `YAML` or JSON, laid over the file")
	s.StringVar(&s.host.Root, "host-root", "/", "`folder` where the host's file system is")
	s.StringVar(&s.host.CustomDir, "custom-dir", custom.Dir, "`folder` of custom rule files; not below -host-root")
	s.BoolVar(&s.oneshot, "oneshot", false, "publish once and exit")
	s.Var(new(daemon.Gates), "feature-gates", "NFD's feature `gates`, none of which affects the agent")

	var overrides []func(*config.Core)
	list := func(name, usage string, set func(*config.Core, []string)) {
		s.Func(name, usage, func(text string) error {
			var words daemon.List
			overrides = append(overrides, func(c *config.Core) { set(c, words) })
			return words.Set(text)
		})
	}
	list("feature-sources", "`sources` to read, such as all,-usb (default all)", func(c *config.Core, l []string) { c.FeatureSources = l })
	list("label-sources", "`sources` to give labels (default all)", func(c *config.Core, l []string) { c.LabelSources = l })
	list("no-publish-features", "`features` to keep on the node; a name may end in *", func(c *config.Core, l []string) { c.NoPublishFeatures = l })
	list("owner-refs", "`owners` of the NodeFeature: any of node, pod and ds (default node)", func(c *config.Core, l []string) {
		c.OwnerRefs = nil
		for _, word := range l {
			c.OwnerRefs = append(c.OwnerRefs, publish.Owner(word))
		}
	})
	s.Func("publish-form", "compact, or full for the `form` that NFD's master reads (default compact)", func(text string) error {
		overrides = append(overrides, func(c *config.Core) { c.PublishForm = report.Form(text) })
		return nil
	})
	noPublish := s.Bool("no-publish", false, "discover, but contact no cluster")
	noOwners := s.Bool("no-owner-refs", false, "the same as an empty -owner-refs")
	if err := s.Parse(args); err != nil {
		return nil, err
	}
	if s.Given("no-publish") {
		overrides = append(overrides, func(c *config.Core) { c.NoPublish = *noPublish })
	}
	if s.Given("no-owner-refs") {
		overrides = append(overrides, func(c *config.Core) { c.NoOwnerRefs = *noOwners })
	}
	var override func(*config.Core)
	if overrides != nil {
		override = func(c *config.Core) {
			for _, apply := range overrides {
				apply(c)
			}
		}
	}

	var warnings []string
	var err error
	if s.config, warnings, err = config.Load(*path, *options, override); err != nil {
		return nil, err
	}
	unknown, err := s.ConfigureKlog(s.config.Core.Klog)
	if err != nil {
		return nil, fmt.Errorf("%s: core.%w", *path, err)
	}
	for _, key := range unknown {
		warnings = append(warnings, fmt.Sprintf("%s: core.klog.%s: unknown key", *path, key))
	}
	if _, err := os.Stat(*path); err != nil && s.Given("config") && *path != "" {
		warnings = append(warnings, fmt.Sprintf("-config: %v; using the defaults", err))
	}
	if _, err := os.Stat(s.host.CustomDir); err != nil && s.Given("custom-dir") && s.host.CustomDir != "" {
		warnings = append(warnings, fmt.Sprintf("-custom-dir: %v; it is read once it appears", err))
	}
	for _, w := range slices.Concat(warnings, s.skippedOwners()) {
		klog.Warning(printable.Line(w))
	}
	return s, s.host.Check()
}

func (s *settings) skippedOwners() (warnings []string) {
	for _, owner := range s.config.Core.OwnerRefs {
		if owner != publish.OwnerNode && os.Getenv("POD_NAME") == "" || owner == publish.OwnerPod && os.Getenv("POD_UID") == "" {
			warnings = append(warnings, fmt.Sprintf("owner %s is skipped, because POD_NAME or POD_UID is not set", owner))
		}
	}
	return warnings
}
