// Package operator is the program `earmark operator`: it runs Earmark's workloads for a NodeFeatureDiscovery,
// and keeps their tolerations in step with the rules. Its subpackages decide; it gathers and writes.
package operator

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/wait"

	"earmark.dev/earmark/internal/cluster"
	"earmark.dev/earmark/internal/daemon"
	"earmark.dev/earmark/internal/leader"
	"earmark.dev/earmark/internal/mirror"
)

// leaseName is that of NFD's operator, so that the two cannot both lead in one namespace.
const leaseName = "39f5e5c3.nodefeaturediscoveries.nfd.kubernetes.io"

// Run is the program's main function.
func Run(ctx context.Context, args []string, out io.Writer) error {
	flags := daemon.NewFlags("earmark operator", out)
	elect := flags.Bool("leader-elect", false, "work only while holding the Lease")
	metricsAddress := flags.String("metrics-bind-address", "", "`host:port` to serve on in place of -port; 0 for none")
	probeAddress := flags.String("health-probe-bind-address", "", "another `host:port` to serve on")
	remove := flags.String("delete", "", "delete the NodeFeatureDiscovery of this `name`, wait until it has gone, and exit")
	if err := flags.Parse(args); err != nil {
		return err
	}
	listeners, err := listeners(flags, *metricsAddress, *probeAddress)
	if err != nil {
		return daemon.Exit(daemon.ExitUsage, err)
	}
	namespace, err := watchNamespace()
	if err != nil {
		return err
	}
	config, err := flags.RESTConfig()
	if err != nil {
		return err
	}
	clients, err := cluster.NewClients(config)
	if err != nil {
		return err
	}
	if *remove != "" {
		return deleteAndWait(ctx, clients, namespace, *remove)
	}
	install, err := readInstall(ctx, clients, namespace)
	if err != nil {
		return err
	}

	registry := daemon.NewRegistry("earmark_operator_build_info")
	r := &reconciler{
		caches: newCaches(clients, namespace), client: clients.Raw, install: install,
		applied: map[string]applied{}, reported: map[string]reported{},
		failures: promauto.With(registry).NewCounter(prometheus.CounterOpts{Name: "earmark_operator_failures_total", Help: "Passes that ended in an error."}),
	}
	var leading atomic.Bool
	for _, l := range listeners {
		err := l.Serve(ctx, daemon.Endpoints{Metrics: registry, Ready: func() error {
			if !leading.Load() {
				return nil
			}
			return r.err()
		}})
		if err != nil {
			return err
		}
	}
	lead := func(ctx context.Context) error {
		leading.Store(true)
		r.run(ctx)
		return nil
	}
	if *elect {
		return leader.Run(ctx, config, leaseName, lead)
	}
	return lead(ctx)
}

// listeners returns a copy of the flags for each address to serve on.
func listeners(flags *daemon.Flags, metrics, probes string) ([]daemon.Flags, error) {
	own := net.JoinHostPort(flags.BindAddress, strconv.Itoa(flags.Port))
	var all []daemon.Flags
	for i, address := range []string{cmp.Or(metrics, own), probes} {
		if address == "" || address == "0" || i == 1 && address == cmp.Or(metrics, own) {
			continue
		}
		host, port, splitErr := net.SplitHostPort(address)
		number, err := strconv.Atoi(port)
		if splitErr != nil || err != nil {
			return nil, fmt.Errorf("-%s-bind-address: %q is not an address such as :8080", []string{"metrics", "health-probe"}[i], address)
		}
		l := *flags
		l.BindAddress, l.Port = host, number
		all = append(all, l)
	}
	return all, nil
}

func watchNamespace() (string, error) {
	namespace := os.Getenv("WATCH_NAMESPACE")
	if namespace == "" {
		return daemon.Namespace()
	}
	if len(validation.IsDNS1123Label(namespace)) > 0 {
		return "", fmt.Errorf("WATCH_NAMESPACE: %q is not the name of one namespace", namespace)
	}
	return namespace, nil
}

// deleteAndWait is for the chart's uninstall, which must not remove the operator before that has released the object.
func deleteAndWait(ctx context.Context, clients cluster.Clients, namespace, name string) error {
	err := clients.Raw.Delete().AbsPath(discoveries(namespace).Path(name)).Timeout(requestTimeout).Do(ctx).Error()
	if err == nil {
		err = wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) {
			_, err := mirror.Get[mirror.Metadata](ctx, clients.Raw, discoveries(namespace), name)
			return false, err
		})
	}
	if apierrors.IsNotFound(err) {
		return nil
	}
	return fmt.Errorf("deleting the NodeFeatureDiscovery %s/%s: %w", namespace, name, err)
}
