package cli_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"earmark.dev/earmark/internal/cli"
	"earmark.dev/earmark/internal/daemon"
	"earmark.dev/earmark/internal/testenv/repo"
)

func TestTheManualNamesEveryCommand(t *testing.T) {
	manual, err := os.ReadFile(repo.Path(t, "docs", "commands.md"))
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range cli.New("earmark").Commands() {
		if !c.Hidden && !regexp.MustCompile("`"+c.Name()+"[ `]").Match(manual) {
			t.Errorf("docs/commands.md does not have %s", c.Name())
		}
	}
}

func TestTheManualShowsRealOutput(t *testing.T) {
	manual, err := os.ReadFile(repo.Path(t, "docs", "commands.md"))
	if err != nil {
		t.Fatal(err)
	}
	for script, names := range map[string][]string{"readme.txtar": {"explain.txt", "plan.txt"}, "features.txtar": {"fleet.txt"}} {
		archive, err := txtar.ParseFile(filepath.Join("askcmd", "testdata", "script", script))
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range names {
			i := slices.IndexFunc(archive.Files, func(f txtar.File) bool { return f.Name == name })
			if i < 0 || !bytes.Contains(manual, archive.Files[i].Data) {
				t.Errorf("docs/commands.md does not show %s of %s", name, script)
			}
		}
	}
}

func TestErrorsStayText(t *testing.T) {
	c := cli.New("earmark")
	c.SetIn(strings.NewReader(strings.Repeat("---\n"+`attributes: {system.name: {elements: {nodename: "\e[2J"}}}`+"\n", 2)))
	c.SetArgs([]string{"fleet", "--features", "-"})
	var out strings.Builder
	if code := daemon.Report(&out, "earmark", c.Execute()); code != 1 || !strings.Contains(out.String(), `the node \x1b[2J;`) {
		t.Errorf("got %q and exit code %d", &out, code)
	}
}

func TestAnInterruptEndsACommandThatWaitsForInput(t *testing.T) {
	in, keyboard := io.Pipe()
	defer keyboard.Close()
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	c := cli.New("earmark")
	c.SetIn(in)
	c.SetOut(io.Discard)
	c.SetArgs([]string{"validate", "-f", "-"})
	if err := c.ExecuteContext(ctx); err == nil || err.Error() != "interrupted" {
		t.Errorf("got %v", err)
	}
}

func TestWhatACommandSaysOfASlip(t *testing.T) {
	t.Chdir(repo.Path(t, "examples"))
	for _, c := range []struct {
		args, stdin, want string
		code              int
	}{
		{"plan -f demo.yaml gpu-pools.yaml", "", `unexpected argument "gpu-pools.yaml"; each file needs its own -f`, 2},
		{"diff gpu-1", "", "got 1 argument; write earmark diff NODE NODE", 2},
		{"compat validate-node app:1", "", `unexpected argument "app:1"`, 2},
		{"validate -f demo.yaml --config demo.yaml", "", "apiVersion: unknown key", 0},
		{"dryrun -f missing-gpu.yaml -n -", "flags: {}", "note: NodeRule missing-gpu reads the Node itself", 0},
	} {
		var out strings.Builder
		root := cli.New("earmark")
		root.SetIn(strings.NewReader(c.stdin))
		root.SetOut(io.Discard)
		root.SetErr(&out)
		root.SetArgs(strings.Fields(c.args))
		if err := root.Execute(); daemon.ExitCode(err) != c.code || !strings.Contains(fmt.Sprint(&out, err), c.want) {
			t.Errorf("%s: got %q and %v", c.args, &out, err)
		}
	}
}
