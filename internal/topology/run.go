package topology

import (
	"context"
	"errors"
	"io"
	"os"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"earmark.dev/earmark/internal/daemon"
	"earmark.dev/earmark/internal/mirror"
	"earmark.dev/earmark/internal/topology/kubelet"
	"earmark.dev/earmark/internal/topology/owner"
)

// Run is the earmark-topology program.
func Run(ctx context.Context, args []string, out io.Writer) error {
	flags := daemon.NewFlags("earmark-topology", out)
	var o options
	o.register(flags.FlagSet)
	if err := flags.Parse(args); err != nil {
		return err
	}
	if err := o.complete(); err != nil {
		return daemon.Exit(daemon.ExitUsage, err)
	}
	env, err := readEnvironment(flags, o.noPublish)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	registry := daemon.NewRegistry("nfd_topology_updater_build_info")
	e, err := assemble(ctx, &o, env, out, registry)
	if err != nil {
		return err
	}
	if o.oneshot {
		return e.pass(ctx, time.Now())
	}
	err = flags.Serve(ctx, daemon.Endpoints{
		Metrics: registry,
		Healthy: func() error { return e.alive(time.Now()) },
		Ready:   func() error { return e.ready(time.Now()) },
	})
	if err == nil {
		e.run(ctx)
	}
	return err
}

// environment says where the exporter runs.
type environment struct {
	node, address string
	pod           owner.Pod
	cluster       *rest.Config
}

func readEnvironment(flags *daemon.Flags, noPublish bool) (environment, error) {
	env := environment{node: os.Getenv("NODE_NAME"), address: os.Getenv("NODE_ADDRESS")}
	var err error
	env.cluster, err = flags.RESTConfig()
	switch {
	case noPublish:
		// A cluster is optional then. It only gives the authority for the kubelet's certificate.
		if err != nil && flags.Kubeconfig == "" {
			env.cluster, err = &rest.Config{}, nil
		}
		return env, err
	case err != nil:
		return env, err
	case env.node == "":
		return env, errors.New("set NODE_NAME to the name of this machine's Node")
	}
	if env.pod.UID = types.UID(os.Getenv("POD_UID")); env.pod.UID == "" {
		klog.Warning("POD_UID is not set, so the topology object will stay after this exporter has gone")
		return env, nil
	}
	env.pod.Namespace, err = daemon.Namespace()
	return env, err
}

// assemble returns an exporter whose connections last until ctx ends.
func assemble(ctx context.Context, o *options, env environment, out io.Writer, metrics prometheus.Registerer) (*exporter, error) {
	authority := env.cluster.CAData
	if len(authority) == 0 && env.cluster.CAFile != "" {
		var err error
		if authority, err = os.ReadFile(env.cluster.CAFile); err != nil {
			return nil, err
		}
	}
	policy, err := o.policyReader(env.address, authority)
	if err != nil {
		return nil, daemon.Exit(daemon.ExitUsage, err)
	}
	client, err := kubelet.NewClient(o.socket)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = client.Close() })
	s, err := newScanner(o, env.node, client, policy)
	if err != nil {
		return nil, err
	}
	if o.noPublish {
		return newExporter(s, &printer{out: out, node: env.node}, metrics), nil
	}

	api, err := mirror.NewClient(env.cluster, nil)
	if err != nil {
		return nil, err
	}
	p := newPublisher(api, env.node, env.pod)
	go p.mirror.Run(ctx)
	// Without the first list, the first pass could write nothing.
	patience := scanPeriod
	if o.oneshot {
		patience = writeTimeout
	}
	select {
	case <-p.mirror.Synced():
	case <-time.After(patience):
	case <-ctx.Done():
	}
	return newExporter(s, p, metrics), nil
}
