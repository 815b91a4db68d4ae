package hostcmd_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	nfd "sigs.k8s.io/node-feature-discovery/api/nfd/v1alpha1"

	"earmark.dev/earmark/internal/cli/hostcmd"
	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/source/hosttest"
)

func run(c *cobra.Command, args ...string) (stdout, stderr string, err error) {
	var out, errOut strings.Builder
	c.SetOut(&out)
	c.SetErr(&errOut)
	c.SetArgs(args)
	c.SilenceUsage, c.SilenceErrors = true, true
	err = c.Execute()
	return out.String(), errOut.String(), err
}

func TestFeaturesOfANode(t *testing.T) {
	fetch := func(_ *cobra.Command, node string) (feature.View, error) {
		return feature.View{Sets: feature.Map{
			"a.flags":      feature.Flags("Y", "X"),
			"b.attributes": feature.Attributes(map[string]string{"node": node, "odd": "\x1b[2J", "none": ""}),
			"b.empty":      feature.Instances(),
			"b.instances":  feature.Instances(map[string]string{"name": "eth0", "mtu": "1500"}, map[string]string{"name": "lo"}),
		}}, nil
	}
	got, _, err := run(hostcmd.Features(fetch), "n1")
	const want = `a.flags:
  X Y
b.attributes:
  node  n1
  none  ""
  odd   "\x1b[2J"
b.empty: empty
b.instances:
  name  mtu
  eth0  1500
  lo    -
`
	if err != nil || got != want {
		t.Errorf("got %v and\n%s", err, got)
	}
	got, _, err = run(hostcmd.Features(fetch), "n1", "--only", "a", "-o", "yaml")
	if want := "attributes: {}\nflags:\n  a.flags:\n    elements:\n      X: {}\n      \"Y\": {}\ninstances: {}\n"; err != nil || got != want {
		t.Errorf("got %v and\n%s", err, got)
	}
	if _, _, err = run(hostcmd.Features(fetch), "n1", "--only", "c"); err == nil || !strings.Contains(err.Error(), "there are a.flags, ") {
		t.Errorf("got %v for an unknown feature", err)
	}
}

func TestLabels(t *testing.T) {
	host := hosttest.New(t)
	host.AddGPUs(1)
	host.Write("w.conf", "core: {labelSources: [pci, custom], typo: 1}\nsources: {custom: [{name: r, labels: {bare: 1}}]}")
	args := []string{"--host-root", host.Root, "--custom-dir=", "--config", host.Path("w.conf")}
	got, warnings, err := run(hostcmd.Labels(), args...)
	if want := "feature.node.kubernetes.io/bare=1\nfeature.node.kubernetes.io/pci-0302_10de.present=true\n"; err != nil || got != want {
		t.Errorf("got %v and\n%s", err, got)
	}
	if want := "warning: " + host.Path("w.conf") + ":1: core.typo: unknown key\n"; warnings != want {
		t.Errorf("warnings are %q", warnings)
	}
	got, _, err = run(hostcmd.Labels(), append(args, "-o", "json")...)
	if want := "{\n    \"bare\": \"1\",\n    \"feature.node.kubernetes.io/pci-0302_10de.present\": \"true\"\n}\n"; err != nil || got != want {
		t.Errorf("got %v and\n%s", err, got)
	}
	for _, flag := range []string{"--config", "--custom-dir", "--host-root"} {
		if _, _, err = run(hostcmd.Labels(), flag, host.Path("missing")); !errors.Is(err, os.ErrNotExist) {
			t.Errorf("got %v for a missing %s", err, flag)
		}
	}
}

func TestExportAndDiscoverAgree(t *testing.T) {
	host := hosttest.New(t)
	host.AddGPUs(1)
	host.Break(hosttest.PCIDir(hosttest.GPU(0).Address) + "/vendor")
	path := filepath.Join(t.TempDir(), "features.json")
	_, warnings, err := run(hostcmd.Export(), "features", "--host-root", host.Root, "--custom-dir=", "-p", path)
	if err != nil || !strings.Contains(warnings, "could not tell pci.device, pci.function: ") {
		t.Fatalf("got %v and warnings %q", err, warnings)
	}
	var exported nfd.Features
	text, err := os.ReadFile(path)
	if err := errors.Join(err, json.Unmarshal(text, &exported)); err != nil {
		t.Fatal(err)
	}
	view, err := hostcmd.Discover(t.Context(), host.Root)
	if _, why := view.Lookup("pci.device"); err != nil || why == "" || view.Sets["kernel.version"] == nil || !view.Sets.Equal(feature.FromNFD(exported)) {
		t.Errorf("got %v, %v and %s", err, view.Unknown, text)
	}
}
