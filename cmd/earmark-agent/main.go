// Command earmark-agent discovers a node's hardware and publishes it as a NodeFeature.
package main

import (
	"context"
	"os"
	"runtime"

	"earmark.dev/earmark/internal/agent"
	"earmark.dev/earmark/internal/daemon"
)

func main() {
	staySmall()
	os.Exit(daemon.Main(agent.Program, func(ctx context.Context) error { return agent.Run(ctx, os.Args[1:], os.Stdout) }))
}

// staySmall suits the runtime to a program that is nearly always idle, on machines with hundreds of CPUs.
// The runtime keeps memory for each CPU that it may use, and by default lets even a tiny heap grow to 4 MiB.
func staySmall() {
	runtime.MemProfileRate = 0
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(1)
	}
	daemon.DefaultGOGC(25)
}
