package cli_test

import (
	"strings"
	"testing"
	"unicode"

	"earmark.dev/earmark/internal/cli"
	"earmark.dev/earmark/internal/daemon"
	"earmark.dev/earmark/internal/testenv/repo"
)

const savedCluster = `{"format":"earmark.dev/snapshot/v1","settings":{"namespace":"e"},"pods":[{"name":"p","node":"a","nodeSelector":{"k":"v"}}],"cluster":{
"nodes":[{"metadata":{"name":"a","labels":{"k":"v"},"annotations":{"note":"\u001b[2J\u202e"}}}],
"nodeFeatures":[{"metadata":{"name":"a","namespace":"e","labels":{"nfd.node.kubernetes.io/node-name":"a"}},
 "spec":{"labels":{"b":"\u001b"},"features":{"attributes":{"system.dmiid":{"elements":{"sys_vendor":"\u001b]0;\u202e"}}}}}}],
"rules":{"NodeRule":[{"metadata":{"name":"r"},"spec":{"rules":[{"name":"\u009b","for":"1m","labels":{"c":"@system.dmiid.sys_vendor"}}]}}]}}}`

// FuzzOffline checks that whatever a snapshot or a dump holds, each command ends with an answer or an error in plain text.
func FuzzOffline(f *testing.F) {
	f.Add(savedCluster, true)
	f.Add(`{"attributes":{"system.name":{"elements":{"nodename":"a"}}},"instances":{"pci.device":{"elements":[{"attributes":{"class":"0302","vendor":"\u001b\u202e"}}]}}}`, false)
	commands := [][]string{
		{"explain", "a"}, {"explain", "a", "c", "-o", "yaml"}, {"features", "a", "--only", "system"}, {"fleet"}, {"diff", "a", "a"},
		{"plan", "-f", repo.Path(f, "examples", "gpu-pools.yaml")},
	}
	f.Fuzz(func(t *testing.T, text string, isSnapshot bool) {
		for _, args := range commands {
			var out strings.Builder
			c := cli.New("earmark")
			c.SetIn(strings.NewReader(text))
			c.SetOut(&out)
			c.SetErr(&out)
			c.SetArgs(append([]string{args[0], map[bool]string{true: "--snapshot=-", false: "--features=-"}[isSnapshot]}, args[1:]...))
			err := c.Execute()
			if err != nil {
				out.WriteString(err.Error())
			}
			acts := strings.ContainsFunc(out.String(), func(r rune) bool { return r != '\n' && r <= 0xffff && !unicode.IsGraphic(r) })
			if acts || out.Len() == 0 || text == savedCluster && isSnapshot && daemon.ExitCode(err) == 1 {
				t.Errorf("%s gave %q", args, out.String())
			}
		}
	})
}
