// Package controller is the program `earmark controller`: it reads its settings, wins the Lease,
// and runs the controllers in its subpackages on one shared store.
package controller

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/pprof"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"k8s.io/klog/v2"

	"earmark.dev/earmark/internal/cluster"
	"earmark.dev/earmark/internal/controller/gc"
	"earmark.dev/earmark/internal/controller/node"
	"earmark.dev/earmark/internal/daemon"
	"earmark.dev/earmark/internal/leader"
	"earmark.dev/earmark/internal/policy"
	"earmark.dev/earmark/internal/prune"
)

// program is one replica.
type program struct {
	policy   *policy.Policy
	clients  cluster.Clients
	registry *prometheus.Registry
	metrics  *node.Metrics
	gc       gc.Options

	// watcher and nodes are set while this replica leads. A standby holds no cache.
	watcher   atomic.Pointer[cluster.Watcher]
	nodes     atomic.Pointer[node.Controller]
	sawLeader atomic.Bool
}

// Run is the program's main function.
func Run(ctx context.Context, args []string, out io.Writer) error {
	flags := daemon.NewFlags("earmark controller", out)
	settingsFlags := policy.AddFlags(flags)
	elect := flags.Bool("enable-leader-election", false, "work only while holding the Lease, so that replicas can stand by")
	pruneOnly := flags.Bool("prune", false, "remove this instance's keys from every Node, and exit")
	profile := flags.Bool("profile", false, "serve /debug/pprof/ on -port")
	p := &program{registry: daemon.NewRegistry("nfd_master_build_info")}
	p.gc.Register(flags.FlagSet)
	if err := flags.Parse(args); err != nil {
		return err
	}
	if err := p.gc.Validate(); err != nil {
		return daemon.Exit(daemon.ExitUsage, err)
	}
	settings, err := readSettings(flags, settingsFlags, !*pruneOnly)
	if err != nil {
		return err
	}
	if p.policy, err = policy.New(settings); err != nil {
		return err
	}
	config, err := flags.RESTConfig()
	if err != nil {
		return err
	}
	// Compressing costs the API server more than it saves inside a cluster.
	config.DisableCompression = true
	if p.clients, err = cluster.NewClients(config); err != nil {
		return err
	}
	if *pruneOnly {
		summary, err := prune.Run(ctx, p.clients, p.policy, nil)
		if err != nil {
			return err
		}
		return summary.Report(out)
	}

	// The heap is mostly caches, so letting it double would cost more memory than it saves CPU.
	daemon.DefaultGOGC(75)
	if err := flags.Serve(ctx, p.endpoints(*profile)); err != nil {
		return err
	}
	if !*elect {
		return p.lead(ctx)
	}
	timing := settings.Config.LeaderElection
	return leader.Election{
		Lease:         settings.Lease(),
		LeaseDuration: timing.LeaseDuration.Duration, RenewDeadline: timing.RenewDeadline.Duration, RetryPeriod: timing.RetryPeriod.Duration,
		Observed: func(string) { p.sawLeader.Store(true) },
	}.Run(ctx, config, p.lead)
}

func readSettings(flags *daemon.Flags, settingsFlags *policy.Flags, needNamespace bool) (policy.Settings, error) {
	settings, warnings, err := settingsFlags.Settings()
	for _, w := range warnings {
		klog.Warning(w.String())
	}
	if err != nil {
		return policy.Settings{}, err
	}
	unknown, err := flags.ConfigureKlog(settings.Config.Klog)
	for _, key := range unknown {
		klog.Warningf("%s: klog: unknown key %q", settingsFlags.ConfigPath, key)
	}
	if err == nil && needNamespace {
		settings.Namespace, err = daemon.Namespace()
	}
	return settings, err
}

func (p *program) endpoints(profile bool) daemon.Endpoints {
	p.metrics = node.NewMetrics(p.registry)
	promauto.With(p.registry).NewGaugeFunc(prometheus.GaugeOpts{Name: "earmark_leader", Help: "1 in the replica that writes."}, func() float64 {
		if p.watcher.Load() != nil {
			return 1
		}
		return 0
	})
	e := daemon.Endpoints{Metrics: p.registry, Ready: p.ready, Healthy: p.healthy}
	if profile {
		e.Extra = map[string]http.Handler{"/debug/pprof/": http.HandlerFunc(pprof.Index), "/debug/pprof/profile": http.HandlerFunc(pprof.Profile)}
	}
	return e
}

// ready passes for a leader whose caches are current, and for a standby that could take over.
func (p *program) ready() error {
	if w := p.watcher.Load(); w != nil {
		return w.Err()
	}
	if !p.sawLeader.Load() {
		return errors.New("the Lease has not been read yet")
	}
	return nil
}

// healthy fails if a worker is stuck, as a restart would free it. It passes while the API server is away.
func (p *program) healthy() error {
	if nodes := p.nodes.Load(); nodes != nil {
		return nodes.Stuck()
	}
	return nil
}
