package daemon

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"earmark.dev/earmark/internal/version"
)

// RESTConfig returns the credentials that the flags name. The user agent, and so the field manager, is the program.
// There is no client-side rate limit: callers bound their concurrency, and client-go honours a 429.
func (f *Flags) RESTConfig() (*rest.Config, error) {
	config, err := f.loadRESTConfig()
	if err != nil {
		return nil, err
	}
	config.UserAgent = strings.ReplaceAll(f.Name(), " ", "-") + "/" + version.String()
	config.QPS = -1
	return config, nil
}

// loadRESTConfig never reads ~/.kube/config: a program that writes Nodes must be pointed at its cluster.
func (f *Flags) loadRESTConfig() (*rest.Config, error) {
	rules := &clientcmd.ClientConfigLoadingRules{ExplicitPath: f.Kubeconfig, Precedence: filepath.SplitList(os.Getenv("KUBECONFIG"))}
	if rules.ExplicitPath == "" && len(rules.Precedence) == 0 {
		config, err := rest.InClusterConfig()
		if errors.Is(err, rest.ErrNotInCluster) {
			return nil, errors.New("not running in a pod: name a cluster with -kubeconfig or KUBECONFIG")
		}
		return config, err
	}
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, nil).ClientConfig()
	if err != nil {
		return nil, fmt.Errorf("kubeconfig: %w", err)
	}
	return config, nil
}

// Namespace is the pod's namespace or, outside a pod, KUBERNETES_NAMESPACE.
func Namespace() (string, error) {
	if text, err := os.ReadFile("/var/run/secrets/kubernetes.io/serviceaccount/namespace"); err == nil {
		return strings.TrimSpace(string(text)), nil
	}
	if name := os.Getenv("KUBERNETES_NAMESPACE"); name != "" {
		return name, nil
	}
	return "", errors.New("not running in a pod: set KUBERNETES_NAMESPACE to Earmark's namespace")
}
