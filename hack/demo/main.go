// Command demo runs a real control plane on loopback, and labels a Node from this machine's hardware.
package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"earmark.dev/earmark/internal/ledger"
	"earmark.dev/earmark/internal/testenv"
	"earmark.dev/earmark/internal/testenv/repo"
)

const (
	nodeName = "this-machine"
	example  = "examples/demo.yaml"
)

func main() {
	s := &session{}
	interrupted := make(chan os.Signal, 1)
	signal.Notify(interrupted, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	go run(s)
	<-interrupted
	s.end(func() { fmt.Println("\nCleaning up") })
}

func run(s *session) {
	if runtime.GOOS != "linux" {
		s.Fatalf("the agent reads Linux's /sys and /proc, and this is %s", runtime.GOOS)
	}
	start := time.Now()
	fmt.Println("Starting etcd and the API server")
	c := testenv.Start(s, testenv.Options{})
	fmt.Println("Installing the chart's CRDs and RBAC, and", example)
	c.InstallCRDs(s)
	c.InstallChart(s)
	c.ApplyFile(s, repo.Path(s, example))
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: nodeName}}
	testenv.Must(s, c.Client.Create(context.Background(), node))

	fmt.Println("Starting the controller and the agent")
	earmark := testenv.Build(s, "earmark")
	launch := func(path string, as testenv.Identity, args ...string) *testenv.Process {
		return testenv.Run(s, path, append(args, "-kubeconfig="+as.Kubeconfig, "-bind-address=127.0.0.1", "-port=0"), as.Env()...)
	}
	controller := launch(earmark, c.As(s, "controller"), "controller", "-enable-taints")
	agent := launch(testenv.Build(s, "earmark-agent"), c.AsPodOn(s, "agent", nodeName))
	testenv.Eventually(s, func() error {
		if controller.Exited() || agent.Exited() {
			s.Fatalf("a program has exited")
		}
		testenv.Must(s, c.Client.Get(context.Background(), client.ObjectKeyFromObject(node), node))
		if !ledger.ReadMemory(node.Annotations[ledger.NamesFor("").Record]).Reported {
			return errors.New("the Node has no labels yet")
		}
		return nil
	})

	fmt.Printf("\nLabels of Node %s:\n", nodeName)
	for _, key := range slices.Sorted(maps.Keys(node.Labels)) {
		fmt.Printf("  %s=%s\n", key, node.Labels[key])
	}
	fmt.Printf(`
Ready in %.1f s. Explore in another terminal:

  export KUBECONFIG=%s
  %[3]s status
  %[3]s explain %[4]s
  kubectl get nodefeaturerules

Ctrl-C stops everything and removes its files.
`, time.Since(start).Seconds(), c.Kubeconfig, earmark, nodeName)
}
