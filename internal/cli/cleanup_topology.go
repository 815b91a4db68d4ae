package cli

import (
	"context"
	"fmt"
	"io"
	"time"

	"earmark.dev/earmark/internal/controller/gc"
	"earmark.dev/earmark/internal/daemon"
	"earmark.dev/earmark/internal/mirror"
)

func cleanupTopology(ctx context.Context, args []string, out io.Writer) error {
	flags := daemon.NewFlags("earmark cleanup-topology", out)
	// Helm waits five minutes for a hook, so the reason for giving up is still seen.
	timeout := flags.Duration("timeout", 4*time.Minute, "how long to wait for the exporters to stop and the objects to go")
	namespace := flags.String("namespace", "", "the exporters' namespace; the default is the pod's, then $KUBERNETES_NAMESPACE")
	if err := flags.Parse(args); err != nil {
		return err
	}
	config, err := flags.RESTConfig()
	if err != nil {
		return err
	}
	if *namespace == "" {
		if *namespace, err = daemon.Namespace(); err != nil {
			return fmt.Errorf("%w, or give -namespace", err)
		}
	}
	client, err := mirror.NewClient(config, nil)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, *timeout)
	defer cancel()
	deleted, err := gc.RemoveTopologies(ctx, client, *namespace)
	fmt.Fprintf(out, "Deleted %d topology objects of the exporters in namespace %s.\n", deleted, *namespace)
	return err
}
