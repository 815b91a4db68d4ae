// Command earmark-agent discovers a node's hardware and publishes it as a NodeFeature.
package main

import (
	"context"
	"os"

	"earmark.dev/earmark/internal/agent"
	"earmark.dev/earmark/internal/daemon"
)

func main() {
	os.Exit(daemon.Main(agent.Program, func(ctx context.Context) error { return agent.Run(ctx, os.Args[1:], os.Stdout) }))
}
