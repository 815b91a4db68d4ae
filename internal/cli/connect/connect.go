// Package connect finds a cluster as kubectl does, and the Earmark install in it.
package connect

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	earmark "earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/cluster"
	"earmark.dev/earmark/internal/policy"
	"earmark.dev/earmark/internal/version"
)

// ErrNoInstall is the error when no controller has published its settings.
var ErrNoInstall = errors.New("no Earmark controller has published its configuration")

// Flags choose a cluster and an install.
type Flags struct {
	Kubeconfig, Context string
	// Namespace and Instance narrow the search for the install.
	Namespace, Instance string
}

// Add declares the flags on a command.
func (f *Flags) Add(c *cobra.Command) { f.AddWithShorthands(c, "", "n") }

// AddWithShorthands is Add for a command that keeps NFD's letters.
func (f *Flags) AddWithShorthands(c *cobra.Command, kubeconfig, namespace string) {
	c.Flags().StringVarP(&f.Kubeconfig, "kubeconfig", kubeconfig, "", "kubeconfig file; the default is $KUBECONFIG, then ~/.kube/config")
	c.Flags().StringVar(&f.Context, "context", "", "kubeconfig context to use")
	c.Flags().StringVarP(&f.Namespace, "namespace", namespace, "", "Earmark's namespace; the default is to search all")
	c.Flags().StringVar(&f.Instance, "instance", "", "the controller's -instance, if it has one")
	_ = c.RegisterFlagCompletionFunc("context", f.completeContexts) // The flag was just declared.
}

func (f *Flags) loader() clientcmd.ClientConfig {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = f.Kubeconfig
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: f.Context})
}

// Config returns the credentials. In a pod with no kubeconfig they are the pod's.
func (f *Flags) Config() (*rest.Config, error) {
	config, err := f.loader().ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no cluster is configured: use --kubeconfig or KUBECONFIG")
	} else if err != nil {
		return nil, err
	}
	config.UserAgent, config.QPS = "earmark/"+version.String(), -1
	return config, nil
}

// Clients connects.
func (f *Flags) Clients() (cluster.Clients, error) {
	config, err := f.Config()
	if err != nil {
		return cluster.Clients{}, err
	}
	return cluster.NewClients(config)
}

// Settings returns what the leading controller has published, so that a command evaluates exactly as it does.
func (f *Flags) Settings(ctx context.Context, clients cluster.Clients) (policy.Settings, error) {
	list, err := clients.Core.ConfigMaps(f.Namespace).List(ctx, metav1.ListOptions{LabelSelector: earmark.ComponentLabel + "=" + earmark.ComponentEffectiveConfig})
	if err != nil {
		return policy.Settings{}, fmt.Errorf("looking for Earmark's configuration (-n limits the search to one namespace): %w", err)
	}
	var found []policy.Settings
	for i := range list.Items {
		s, err := policy.FromConfigMap(&list.Items[i])
		if err != nil {
			return policy.Settings{}, err
		}
		found = append(found, s)
	}
	// With no --instance, a named instance will do if it is the only one.
	if exact := slices.DeleteFunc(slices.Clone(found), func(s policy.Settings) bool { return s.Instance != f.Instance }); len(exact) > 0 || f.Instance != "" {
		found = exact
	}
	switch len(found) {
	case 0:
		return policy.Settings{}, ErrNoInstall
	case 1:
		return found[0], nil
	}
	var choices []string
	for _, s := range found {
		choices = append(choices, fmt.Sprintf("-n %s --instance=%q", s.Namespace, s.Instance))
	}
	return policy.Settings{}, fmt.Errorf("there are several installs; choose one: %s", strings.Join(choices, ", or "))
}
