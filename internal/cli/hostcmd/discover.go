// Package hostcmd holds the commands that show the machine that they run on, with no cluster.
package hostcmd

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"earmark.dev/earmark/internal/agent/config"
	"earmark.dev/earmark/internal/agent/discover"
	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/printable"
	"earmark.dev/earmark/internal/report"
	"earmark.dev/earmark/internal/source/custom"
)

// Discover reads the host under root once, with the default configuration. What could not be read is Unknown.
func Discover(ctx context.Context, root string) (feature.View, error) {
	result, err := readHost(ctx, discover.Host{Root: root}, config.Default())
	return discover.View(result.Features, result.Unreadable), err
}

func readHost(ctx context.Context, host discover.Host, c config.Config) (discover.Result, error) {
	if host.Root = cmp.Or(host.Root, "/"); host.Root == "/" && runtime.GOOS != "linux" {
		return discover.Result{}, fmt.Errorf("only Linux can be discovered, not %s; give --host-root a copy of a Linux machine's files", runtime.GOOS)
	}
	if err := host.Check(); err != nil {
		return discover.Result{}, err
	}
	host.Node = os.Getenv("NODE_NAME")
	return discover.New(host, c).Once(ctx), nil
}

// hostFlags choose the machine and the agent's configuration.
type hostFlags struct {
	host   discover.Host
	config string
}

func (f *hostFlags) register(c *cobra.Command) {
	c.Flags().StringVar(&f.host.Root, "host-root", "/", "`folder` where the machine's file system is")
	c.Flags().StringVar(&f.config, "config", "", "the agent's configuration `file`; the default is none")
	c.Flags().StringVar(&f.host.CustomDir, "custom-dir", custom.Dir, "`folder` of custom rule files")
	_ = c.MarkFlagDirname("host-root")
	_ = c.MarkFlagDirname("custom-dir")
}

// read discovers the machine, and says on standard error what it had to leave out.
// adjust, if not nil, changes the configuration first.
func (f *hostFlags) read(c *cobra.Command, adjust func(*config.Config)) (discover.Result, error) {
	if _, err := os.Stat(f.config); f.config != "" && err != nil {
		return discover.Result{}, fmt.Errorf("--config: %w", err)
	}
	if _, err := os.Stat(f.host.CustomDir); f.host.CustomDir != "" && f.host.CustomDir != custom.Dir && err != nil {
		return discover.Result{}, fmt.Errorf("--custom-dir: %w", err)
	}
	settings, warnings, err := config.Load(f.config, "", nil)
	if err != nil {
		return discover.Result{}, err
	}
	if adjust != nil {
		adjust(&settings)
	}
	result, err := readHost(c.Context(), f.host, settings)
	for _, w := range slices.Concat(warnings, result.Warnings, untold(result.Unreadable)) {
		fmt.Fprintln(c.ErrOrStderr(), "warning:", printable.Line(w))
	}
	return result, err
}

// untold gives one line for each cause, as a missing /sys is that of most features.
func untold(unreadable []report.Unreadable) (lines []string) {
	byReason := map[string][]string{}
	for _, u := range unreadable {
		what := u.Features
		if len(what) == 0 {
			what = u.Origins
		}
		byReason[u.Reason] = append(byReason[u.Reason], what...)
	}
	for _, reason := range slices.Sorted(maps.Keys(byReason)) {
		lines = append(lines, fmt.Sprintf("could not tell %s: %s", strings.Join(byReason[reason], ", "), reason))
	}
	return lines
}
