package local_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"pgregory.net/rapid"

	"earmark.dev/earmark/internal/source/local"
)

// fixture is a folder under a clock that only the test moves.
type fixture struct {
	t      rapid.TB
	dir    string
	now    time.Time
	folder *local.Folder
	last   local.Result
}

func newFixture(t rapid.TB, dir string) *fixture {
	f := &fixture{t: t, dir: dir, now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), folder: local.NewFolder(dir)}
	f.must(os.Chtimes(dir, f.now.Add(-time.Hour), f.now.Add(-time.Hour)))
	f.after(0)
	return f
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) path(name string) string { return filepath.Join(f.dir, name) }

func (f *fixture) write(name, text string) {
	f.must(os.MkdirAll(filepath.Dir(f.path(name)), 0o755))
	f.must(os.WriteFile(f.path(name), []byte(text), 0o644))
	f.must(os.Chtimes(f.path(name), f.now, f.now))
}

func (f *fixture) after(d time.Duration) *fixture {
	f.now = f.now.Add(d)
	f.last = f.folder.Scan(f.now)
	return f
}

func (f *fixture) elements(feature string) string {
	var pairs []string
	for key, value := range f.last.Features[feature].Attributes().All() {
		pairs = append(pairs, key+"="+value)
	}
	return strings.Join(pairs, " ")
}

// has checks the labels, and that each of the unreadable origins is listed with a reason that has the text after it.
func (f *fixture) has(labels string, unreadable ...string) {
	f.t.Helper()
	if got := f.elements("local.label"); got != labels {
		f.t.Fatalf("labels are %q, want %q", got, labels)
	}
	if len(f.last.Unreadable) != len(unreadable)/2 {
		f.t.Fatalf("unreadable are %v, want %q", f.last.Unreadable, unreadable)
	}
	for i, u := range f.last.Unreadable {
		if u.Origins[0] != unreadable[2*i] || !strings.Contains(u.Reason, unreadable[2*i+1]) {
			f.t.Fatalf("unreadable is %v, want %q", u, unreadable[2*i:2*i+2])
		}
	}
}

func TestSyntaxHoweverSaved(t *testing.T) {
	const text = "# comment\nbare\nempty=\neq=a=b\n\nhidden=old\n# +no-label\nhidden=new\n# +no-feature\n" +
		"# +expiry-time=2020-01-01T00:00:00Z\nexpired=1\n# +expiry-time=2040-01-01T00:00:00+02:00\nonly=label\n"
	for name, saved := range map[string]string{
		"plain":      text,
		"CRLF":       strings.ReplaceAll(text, "\n", "\r\n"),
		"CR":         strings.ReplaceAll(text, "\n", "\r"),
		"BOM":        "\ufeff" + text,
		"UTF-16":     "\xff\xfe" + strings.Join(strings.Split(text, ""), "\x00") + "\x00",
		"spaces":     strings.NewReplacer("a=b", "a=b", "=", " = ", "\n", " \t\n  ").Replace(text),
		"no newline": strings.TrimSpace(text),
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, t.TempDir())
			f.write("a", saved)
			f.after(0).has("bare=true empty= eq=a=b only=label")
			if got, want := f.elements("local.feature"), "bare=true empty= eq=a=b hidden=new"; got != want || f.last.Warnings != nil {
				t.Errorf("features are %q, want %q; warnings %q", got, want, f.last.Warnings)
			}
		})
	}
}

func TestLaterFileWinsAndOthersAreSkipped(t *testing.T) {
	f := newFixture(t, t.TempDir())
	f.write("a", "k=a\nx=1\n")
	f.write("b", "k=b\n# +no-lable\n")
	f.write(".hidden", "h=1\n")
	f.write("sub/c", "c=1\n")
	f.must(syscall.Mkfifo(f.path("pipe"), 0o600))
	f.must(os.Symlink("nowhere", f.path("dangling")))
	f.after(0).has("k=b x=1")
	if l := f.last.Labels[len(f.last.Labels)-1]; l.Origin != "features.d/b" || l.Where != f.path("b")+":1" {
		t.Errorf("the last label is %+v", l)
	}
	if w := fmt.Sprint(f.last.Warnings); !strings.Contains(w, `b:2: unknown directive "no-lable"`) {
		t.Errorf("warnings are %s", w)
	}
}

func TestRewritingInPiecesChangesNothing(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		const text = "alpha=one\nbeta=two\n# +no-label\nsecret=1\ngamma\n"
		f := newFixture(t, dir)
		defer os.Remove(f.path("a"))
		f.write("a", text)
		want := f.after(0).last.Features["local.label"].Attributes().Map()
		f.after(time.Duration(rapid.IntRange(0, 2000).Draw(t, "pause")) * time.Millisecond)
		for n, writes := 0, 0; n < len(text) && writes < 20; n, writes = n+rapid.IntRange(1, 12).Draw(t, "bytes"), writes+1 {
			f.write("a", text[:n])
			for _, pause := range []time.Duration{0, 300 * time.Millisecond} {
				if got := f.after(pause).last.Features["local.label"].Attributes().Map(); !maps.Equal(got, want) {
					t.Fatalf("with %q written, labels are %v", text[:n], got)
				}
			}
		}
	})
}

func TestRemovalWaitsForQuiet(t *testing.T) {
	f := newFixture(t, t.TempDir())
	f.write("a", "x=1\ny=1\n")
	f.after(0).has("x=1 y=1")
	f.write("a", "x=2\n")
	f.after(0).has("x=2 y=1")
	f.after(f.last.Next.Sub(f.now)).has("x=2")

	f.must(os.RemoveAll(f.dir))
	f.after(0).has("x=2")
	f.after(time.Second).has("")
	if !f.last.Next.IsZero() {
		t.Errorf("an idle folder asks to be read at %s", f.last.Next)
	}
}

func TestAFileThatIsNeverQuietStillLetsGo(t *testing.T) {
	f := newFixture(t, t.TempDir())
	f.write("a", "x=1\ny=1\n")
	for range 25 {
		f.after(500*time.Millisecond).write("a", "x=1\n")
	}
	f.after(0).has("x=1")
}

func TestAFileInMidWriteAtStartIsNotTrusted(t *testing.T) {
	f := newFixture(t, t.TempDir())
	f.write("a", "")
	f.must(os.Chtimes(f.dir, f.now, f.now))
	f.folder = local.NewFolder(f.dir)
	f.after(0).has("", "features.d/", "being written")
	f.after(300*time.Millisecond).write("a", "x=1\n")
	f.after(0).has("x=1", "features.d/", "being written")
	f.after(f.last.Next.Sub(f.now)).has("x=1")
}

func TestExpiry(t *testing.T) {
	f := newFixture(t, t.TempDir())
	f.write("a", "stays\n# +expiry-time=2030-01-01T01:00:00Z\ngoes\n")
	f.after(0).after(time.Second).has("goes=true stays=true")
	if wait := f.last.Next.Sub(f.now); wait != time.Hour-time.Second {
		t.Errorf("the next reading is in %s", wait)
	}
	f.after(time.Hour - time.Second).has("stays=true")
}

func TestABadFileKeepsItsLastGoodContent(t *testing.T) {
	for cause, text := range map[string]string{
		"a: larger than 64 KiB":          strings.Repeat("#", 65537),
		`a:1: expiry-time: "2030-13-01"`: "# +expiry-time=2030-13-01\nx=2\n",
		"a: it has NUL bytes":            "\x7fELF\x00",
	} {
		f := newFixture(t, t.TempDir())
		f.write("a", "x=1\n")
		f.after(0).write("a", text)
		f.write("b", "other=1\n")
		f.after(0).after(time.Hour).has("other=1 x=1", "features.d/a", cause)
		f.write("a", "")
		f.after(0).after(time.Second).has("other=1")
	}
}

func TestAnUnreadableFolderKeepsEverything(t *testing.T) {
	f := newFixture(t, t.TempDir())
	f.write("a", "x=1\n")
	f.after(0).must(os.RemoveAll(f.dir))
	f.must(os.Symlink(f.dir, f.dir))
	f.after(0).after(time.Hour).has("x=1", "features.d/", "too many levels")
}

func TestLinksStayInTheFolder(t *testing.T) {
	f := newFixture(t, t.TempDir())
	outside := filepath.Join(t.TempDir(), "private")
	f.must(os.WriteFile(outside, []byte("private=1\n"), 0o600))
	relative, err := filepath.Rel(f.dir, outside)
	f.must(err)
	f.write("..2030_01_01/mounted", "configmap=1\n")
	for name, target := range map[string]string{"..data": "..2030_01_01", "mounted": "..data/mounted", "absolute": outside, "relative": relative} {
		f.must(os.Symlink(target, f.path(name)))
	}
	f.after(0).has("configmap=1", "features.d/absolute", "inside the folder", "features.d/relative", "inside the folder")
}

func TestAFolderPastALimitKeepsEverything(t *testing.T) {
	for cause, c := range map[string]struct {
		files int
		text  string
	}{
		"more than 10000 files":   {10_000, ""},
		"more than 10000 entries": {2, strings.Repeat("k\n", 5000)},
		"more than 1 MiB":         {16, strings.Repeat("#", 64<<10)},
	} {
		f := newFixture(t, t.TempDir())
		f.write("a", "x=1\n")
		f.after(0).write("0", c.text)
		for n := 1; n < c.files; n++ {
			f.must(os.Link(f.path("0"), f.path(fmt.Sprint(n))))
		}
		f.write("a", "x=2\n")
		f.after(0).after(time.Hour).has("x=1", "features.d/", cause)
		f.must(os.Remove(f.path("0")))
		if got := f.after(0).elements("local.label"); !strings.HasSuffix(got, "x=2") || f.last.Failed {
			t.Errorf("just inside the limit of %s, labels are %q and unreadable %v", cause, got, f.last.Unreadable)
		}
	}
}
