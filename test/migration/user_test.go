package migration

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"earmark.dev/earmark/internal/migrate"
	"earmark.dev/earmark/internal/testenv"
)

// user is someone at a shell, with earmark and helm on the path.
type user struct {
	t   *testing.T
	dir string
	env []string
}

func newUser(t *testing.T, kubeconfig string) user {
	path := []string{filepath.Dir(testenv.Build(t, "earmark")), filepath.Dir(testenv.Tool(t, "helm")), os.Getenv("PATH")}
	dir := t.TempDir()
	return user{t, dir, []string{"KUBECONFIG=" + kubeconfig, "PATH=" + strings.Join(path, ":"), "HOME=" + dir}}
}

func (u user) try(line string) (stdout, stderr string, code int) {
	u.t.Helper()
	var out, errs strings.Builder
	cmd := exec.CommandContext(u.t.Context(), "bash", "-o", "pipefail", "-c", strings.ReplaceAll(line, "--timeout=30m", "--timeout="+testenv.Patience.String()))
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = u.dir, append(os.Environ(), u.env...), &out, &errs
	if err := cmd.Run(); cmd.ProcessState == nil {
		u.t.Fatal(err)
	}
	return out.String(), errs.String(), cmd.ProcessState.ExitCode()
}

func (u user) run(line string) string {
	u.t.Helper()
	out, errs, code := u.try(line)
	if code != 0 {
		u.t.Fatalf("%s: exit code %d\n%s%s", line, code, out, errs)
	}
	return out
}

// answer is the part of the JSON output that the tests read.
type answer struct {
	NFD    struct{ Method, ParentChart string }
	Groups []struct {
		Nodes   []string
		Changes []struct{ Op, Key string }
	}
	Notes []migrate.Note
	Steps []migrate.Step
	Ready bool
}

func (u user) migrate(args string) (a answer) {
	u.t.Helper()
	out, errs, code := u.try("earmark migrate -o json " + args)
	if err := json.Unmarshal([]byte(out), &a); err != nil || a.Ready && code != 0 || !a.Ready && code != 3 {
		u.t.Fatalf("migrate %s: exit code %d, %v\n%s%s", args, code, err, out, errs)
	}
	return a
}

func (a answer) script() string {
	var lines []string
	for _, s := range a.Steps {
		lines = append(append(lines, "# "+s.Text), s.Commands...)
	}
	return strings.Join(lines, "\n")
}

func (a answer) notes(blocking bool) (text string) {
	for _, n := range a.Notes {
		if n.Blocks == blocking {
			text += n.Text + "\n"
		}
	}
	return text
}

// inOrder fails unless text has each of wants, one after another.
func inOrder(t *testing.T, text string, wants ...string) {
	t.Helper()
	rest := text
	for _, want := range wants {
		var found bool
		if _, rest, found = strings.Cut(rest, want); !found {
			t.Fatalf("%q is missing or out of order in:\n%s", want, text)
		}
	}
}
