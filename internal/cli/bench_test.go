package cli_test

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"earmark.dev/earmark/internal/cli"
	"earmark.dev/earmark/test/scale/fleet"
)

// manyRules is n objects with a rule each: terms, templates, expressions and back-references.
func manyRules(n int) []byte {
	const device = `matchFeatures: [{feature: pci.device, matchExpressions: {vendor: {op: NotIn, value: ["%04[1]x"]}}}]`
	var text []byte
	for i := range n {
		text = fmt.Appendf(text, "---\n{apiVersion: earmark.dev/v1alpha1, kind: NodeRule, metadata: {name: o%04[1]d}, spec: {rules: [{name: r, labels: {r%[1]d: a}, "+[]string{
			device,
			device + `, labelsTemplate: "count%[1]d={{ len .pci.device }}"`,
			`when: 'pci.device.filter(d, d.vendor == "10de").size() < %[1]d'`,
			`matchFeatures: [{feature: rule.matched, matchExpressions: {r%[2]d: {op: Exists}}}]`,
			`matchFeatures: [{feature: rule.matched, matchName: {op: InRegexp, value: ["^r%[2]d$"]}}]`,
		}[i%5]+"}]}}\n", i, i-1)
	}
	return text
}

// BenchmarkOffline runs the commands that need no cluster on files of rules and folders of feature dumps.
func BenchmarkOffline(b *testing.B) {
	b.Chdir(b.TempDir())
	write := func(path string, data []byte, err error) {
		if err != nil || os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, data, 0o600) != nil {
			b.Fatal("cannot write", path, err)
		}
	}
	generated, err := fleet.New(fleet.Options{})
	for _, n := range []int{50, 500} {
		write(fmt.Sprint("rules-", n), manyRules(n), err)
	}
	for _, n := range []int{10, 100} {
		for i := range n {
			dump, err := json.Marshal(generated.Report(i).Features.NFD())
			write(fmt.Sprintf("nodes-%d/%d.json", n, i), dump, err)
		}
	}
	for _, command := range []string{
		"validate -f rules-50", "validate -f rules-500",
		"dryrun -f rules-50 -n nodes-10", "dryrun -f rules-500 -n nodes-10",
		"plan -f rules-50 --features nodes-10", "plan -f rules-50 --features nodes-100", "plan -f rules-500 --features nodes-100",
		"fleet --features nodes-10", "fleet --features nodes-100",
	} {
		b.Run(command, func(b *testing.B) {
			for b.Loop() {
				c := cli.New("earmark")
				c.SetOut(io.Discard)
				c.SetArgs(strings.Fields(command))
				if err := c.Execute(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
