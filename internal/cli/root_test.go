package cli_test

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"earmark.dev/earmark/internal/cli"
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
