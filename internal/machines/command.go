// Package machines is `earmark machines`. It runs in a Cluster API management cluster, gathers what the packages below
// it decide from, and writes what they decide.
package machines

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"earmark.dev/earmark/internal/daemon"
	"earmark.dev/earmark/internal/leader"
	"earmark.dev/earmark/internal/machines/presence"
	"earmark.dev/earmark/internal/machines/syncpolicy"
	"earmark.dev/earmark/internal/machines/workload"
)

// name is the field manager, the source of Events and the name of the Lease.
const name = "earmark-machines"

type options struct {
	mode                   string
	namespace, watchFilter string
	sync                   syncpolicy.Settings
	reportOnly, topology   bool
	leaderElect            bool
	stuckAfter             time.Duration
	workload               workload.Options
}

func (o *options) register(f *flag.FlagSet) {
	f.StringVar(&o.mode, "mode", string(presence.Auto),
		"auto: stay beside Cluster API's manager if it is installed; beside: always; take-over: only while it runs")
	f.StringVar(&o.namespace, "namespace", "", "the one `namespace` whose Clusters to serve; the default is all")
	f.StringVar(&o.watchFilter, "watch-filter", "", "serve only objects whose label cluster.x-k8s.io/watch-filter has this `value`")
	f.Var(&o.sync.Extra.Labels, syncpolicy.LabelsFlag, "unanchored `regexp` for more Machine labels to copy to Nodes; repeatable")
	f.Var(&o.sync.Extra.Annotations, syncpolicy.AnnotationsFlag, "unanchored `regexp` for more Machine annotations to copy to Nodes; repeatable")
	f.BoolVar(&o.sync.Taints, "machine-taints", true, "copy Machines' spec.taints to Nodes")
	f.BoolVar(&o.topology, "topology-checks", true, "keep the MachineHealthChecks that managed topologies define")
	f.BoolVar(&o.reportOnly, "report-only", false, "report health verdicts, but mark no Machine")
	f.BoolVar(&o.leaderElect, "leader-elect", false, "work only while holding the Lease "+name)
	f.DurationVar(&o.stuckAfter, "stuck-node-timeout", 5*time.Minute, "how long a Node with a start-up taint may have no Machine before that is reported")
	f.Float64Var(&o.workload.QPS, "workload-qps", 20, "requests a second to each workload cluster")
	f.IntVar(&o.workload.Burst, "workload-burst", 30, "burst of requests to each workload cluster")
	f.DurationVar(&o.workload.ProbeEvery, "workload-probe-interval", 10*time.Second, "time between probes of each workload cluster")
}

func (o *options) validate() error {
	switch {
	case !slices.Contains([]presence.Choice{presence.Auto, presence.Beside, presence.TakeOver}, presence.Choice(o.mode)):
		return fmt.Errorf("-mode: %q is not auto, beside or take-over", o.mode)
	case o.namespace != "" && len(validation.IsDNS1123Label(o.namespace)) > 0:
		return fmt.Errorf("-namespace: %q is not the name of one namespace", o.namespace)
	case o.workload.QPS <= 0 || o.workload.Burst <= 0 || o.workload.ProbeEvery <= 0:
		return errors.New("-workload-qps, -workload-burst and -workload-probe-interval must be above zero")
	}
	return nil
}

// Run is the command. It returns when ctx ends.
func Run(ctx context.Context, args []string, out io.Writer) error {
	var o options
	flags := daemon.NewFlags("earmark machines", out)
	o.register(flags.FlagSet)
	if err := flags.Parse(args); err != nil {
		return err
	}
	if err := o.validate(); err != nil {
		return daemon.Exit(daemon.ExitUsage, err)
	}
	daemon.DefaultGOGC(50) // The heap is small, so this costs little, and lowers the peak of the first sync.
	log.SetLogger(klog.Background())
	for _, warning := range o.sync.Extra.Warnings() {
		klog.Warning(warning.Message)
	}
	config, err := flags.RESTConfig()
	if err != nil {
		return err
	}
	o.workload.UserAgent, o.workload.FieldManager = config.UserAgent, name

	registry := daemon.NewRegistry("earmark_machines_build_info")
	c, err := newController(config, o, registry)
	if err != nil {
		return err
	}
	if err := flags.Serve(ctx, daemon.Endpoints{Metrics: registry, Ready: c.ready}); err != nil {
		return err
	}
	c.watch(ctx)
	if !o.leaderElect {
		return c.run(ctx)
	}
	return leader.Run(ctx, config, name, c.run)
}
