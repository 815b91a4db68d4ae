package cli_test

import (
	"os"
	"regexp"
	"testing"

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
