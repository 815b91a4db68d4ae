// Command earmark is the controller, the operator, the Cluster API controllers and the commands for people.
package main

import (
	"os"

	"earmark.dev/earmark/internal/cli"
	"earmark.dev/earmark/internal/daemon"
)

func main() {
	os.Exit(daemon.Main("earmark", cli.New(os.Args[0]).ExecuteContext))
}
