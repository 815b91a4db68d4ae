// The earmark-topology program publishes a node's NUMA zones as a NodeResourceTopology.
package main

import (
	"context"
	"os"

	"earmark.dev/earmark/internal/daemon"
	"earmark.dev/earmark/internal/topology"
)

func main() {
	os.Exit(daemon.Main("earmark-topology", func(ctx context.Context) error {
		return topology.Run(ctx, os.Args[1:], os.Stdout)
	}))
}
