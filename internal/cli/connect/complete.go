package connect

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"

	"earmark.dev/earmark/internal/mirror"
)

func (f *Flags) completeContexts(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	config, _ := f.loader().RawConfig() // A completion has nowhere to show an error.
	return slices.Sorted(maps.Keys(config.Contexts)), cobra.ShellCompDirectiveNoFileComp
}

// CompleteNodes offers the names of Nodes for a command's first arguments.
func (f *Flags) CompleteNodes(arguments int) cobra.CompletionFunc {
	return func(c *cobra.Command, args []string, begun string) ([]string, cobra.ShellCompDirective) {
		clients, err := f.Clients()
		if err != nil || len(args) >= arguments {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		ctx, cancel := context.WithTimeout(c.Context(), 5*time.Second)
		defer cancel()
		nodes := mirror.Resource{GroupVersionResource: corev1.SchemeGroupVersion.WithResource("nodes"), MetadataOnly: true}
		names, _ := mirror.JSON(clients.Raw, nodes, (*mirror.Metadata).GetName).List(ctx)
		return slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, begun) }), cobra.ShellCompDirectiveNoFileComp
	}
}
