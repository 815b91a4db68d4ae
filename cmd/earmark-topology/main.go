// The earmark-topology program publishes a node's NUMA zones as a NodeResourceTopology.
package main

import (
	"context"
	"os"

	"earmark.dev/earmark/internal/daemon"
	"earmark.dev/earmark/internal/topology"
)

func main() {
	// The live heap is a megabyte or two, so most of what the default would keep resident is garbage.
	daemon.DefaultGOGC(50)
	os.Exit(daemon.Main("earmark-topology", func(ctx context.Context) error {
		return topology.Run(ctx, os.Args[1:], os.Stdout)
	}))
}
