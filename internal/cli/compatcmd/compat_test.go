package compatcmd_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-containerregistry/pkg/registry"
	oci "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/registry/remote"

	"earmark.dev/earmark/internal/cli/compatcmd"
	"earmark.dev/earmark/internal/cli/hostcmd"
	"earmark.dev/earmark/internal/compat"
	"earmark.dev/earmark/internal/daemon"
	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/testenv/repo"
)

const artifact = `version: v1alpha1
compatibilities:
- description: new kernels
  tag: new
  weight: 10
  rules:
  - name: kernel
    vars: {new: "true"}
    matchFeatures:
    - feature: kernel.version
      matchExpressions: {minor: {op: Exists}}
    matchAny:
    - matchFeatures:
      - feature: kernel.version
        matchExpressions: {major: {op: Gt, value: ["99"]}}
- tag: old
  rules:
  - name: not new
    matchFeatures:
    - feature: kernel.version
      matchName: {op: In, value: [major]}
    - feature: rule.matched
      matchExpressions: {new: {op: DoesNotExist}}
`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type server struct {
	image string
	// intercept may answer a request in the registry's place.
	intercept atomic.Pointer[func(http.ResponseWriter, *http.Request) bool]
}

// serve runs a registry with an image whose newest artifact is spec. Its tag "index" is that image for linux/arm64.
func serve(t *testing.T, spec string) *server {
	s := &server{}
	handler := registry.New(registry.WithReferrersSupport(false), registry.Logger(log.New(io.Discard, "", 0)))
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if f := s.intercept.Load(); f == nil || !(*f)(w, r) {
			handler.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(listener.Close)
	s.image = listener.Listener.Addr().String() + "/app"
	ctx, r := t.Context(), must(remote.NewRepository(s.image))
	r.PlainHTTP, r.SkipReferrersGC = true, true
	image := must(oras.PackManifest(ctx, r, oras.PackManifestVersion1_1, "application/vnd.example.app", oras.PackManifestOptions{}))
	must(oras.Tag(ctx, r, image.Digest.String(), "v1"))
	for _, a := range [][2]string{{"2024", "old: ["}, {"2026", spec}, {"2025", "older: ["}} {
		layer := must(oras.PushBytes(ctx, r, "application/vnd.nfd.image-compatibility.spec.v1alpha1+yaml", []byte(a[1])))
		must(oras.PackManifest(ctx, r, oras.PackManifestVersion1_1, compat.ArtifactType, oras.PackManifestOptions{
			Subject: &image, Layers: []oci.Descriptor{layer}, ManifestAnnotations: map[string]string{oci.AnnotationCreated: a[0] + "-01-01T00:00:00Z"},
		}))
	}
	image.Platform = &oci.Platform{OS: "linux", Architecture: "arm64"}
	index := oci.Index{MediaType: oci.MediaTypeImageIndex, Manifests: []oci.Descriptor{image}}
	index.SchemaVersion = 2
	must(oras.TagBytes(ctx, r, index.MediaType, must(json.Marshal(index)), "index"))
	return s
}

func kernel(major string) compatcmd.Discover {
	return func(context.Context, string) (feature.View, error) {
		return feature.View{Sets: feature.Map{"kernel.version": feature.Attributes(map[string]string{"major": major, "minor": "1"})}}, nil
	}
}

func run(discover compatcmd.Discover, stdin, args string) (output string, code int) {
	var out strings.Builder
	c := compatcmd.New(discover)
	c.SetIn(strings.NewReader(stdin))
	c.SetOut(&out)
	c.SetArgs(strings.Fields("validate-node --plain-http " + args))
	c.SilenceUsage, c.SilenceErrors = true, true
	err := c.Execute()
	if err != nil {
		out.WriteString(err.Error())
	}
	return out.String(), daemon.ExitCode(err)
}

func TestValidateNode(t *testing.T) {
	image := "--image " + serve(t, artifact).image
	const table = `Set 1 "new kernels" (tag "new", weight 10): FAIL
  Rule "kernel": FAIL
    ok    kernel.version minor               wanted Exists   found "1"
    FAIL  matchAny[0]: kernel.version major  wanted Gt [99]  found "6"
Set 2 (tag "old", weight 0): ok
`
	for _, c := range []struct {
		major, args, want string
		code              int
	}{
		{"6", ":v1", table, 0},
		{"6", ":index --platform linux/arm64", table, 0},
		{"100", ":v1", `FAIL  rule.matched new`, 0},
		{"6", ":v1 --tags new", "matches none", 3},
		{"6", ":v1 --tags new --exit-zero --output-json", `[{"rules":[{"name":"kernel","isMatch":false,"matchedExpressions":[{"feature":"kernel.version",`, 0},
		{"six", ":v1 --exit-zero", `"six" is not an integer`, 1},
		{"6", ":v1 --tags other", "no compatibility set with the tag other", 1},
		{"6", ":index", "has no artifact", 1},
		{"6", ":index --platform linux/s390x", "no matching manifest", 1},
		{"6", ":v2", "not found", 1},
		{"6", ":v1 --platform linux//v8", "is not of the form", 2},
	} {
		if got, code := run(kernel(c.major), "", image+c.args); code != c.code || !strings.Contains(got, c.want) {
			t.Errorf("%s on kernel %s: exit code %d, want %d and %s\n%s", c.args, c.major, code, c.code, c.want, got)
		}
	}
}

func TestAMisspeltArtifactIsRefused(t *testing.T) {
	s := serve(t, strings.Replace(artifact, "matchAny", "matchany", 1))
	if got, code := run(kernel("6"), "", "--image "+s.image+":v1"); code != 1 || !strings.Contains(got, `:12: compatibilities[0].rules[0].matchany: unknown key`) {
		t.Errorf("exit code %d\n%s", code, got)
	}
}

func TestAnArtifactsTextStaysText(t *testing.T) {
	s := serve(t, strings.NewReplacer(`"99"`, `"\e[2J"`, "minor:", `"\u202e":`).Replace(artifact))
	for _, flag := range []string{"", " --output-json"} {
		if got, _ := run(kernel("6"), "", "--image "+s.image+":v1"+flag); strings.ContainsAny(got, "\x1b\u202e") || !strings.Contains(got, `\u202e`) {
			t.Errorf("got %q", got)
		}
	}
}

func TestLoginAndAFailingReferrersQuery(t *testing.T) {
	s := serve(t, artifact)
	login := func(w http.ResponseWriter, r *http.Request) bool {
		user, password, _ := r.BasicAuth()
		if user != "me" || password != "two words" {
			w.Header().Set("WWW-Authenticate", "Basic")
			w.WriteHeader(http.StatusUnauthorized)
			return true
		}
		return false
	}
	s.intercept.Store(&login)
	args := "--image " + s.image + ":v1 --registry-username me --registry-password-stdin"
	for password, want := range map[string]int{"two words\r\n": 0, "wrong": 1} {
		if got, code := run(kernel("6"), password, args); code != want {
			t.Errorf("exit code %d, want %d\n%s", code, want, got)
		}
	}
	refuse := func(w http.ResponseWriter, r *http.Request) bool {
		referrers := strings.Contains(r.URL.Path, "/referrers/")
		if referrers {
			w.WriteHeader(http.StatusForbidden)
		}
		return referrers
	}
	s.intercept.Store(&refuse)
	if got, code := run(kernel("6"), "", "--image "+s.image+":v1"); code != 1 || !strings.Contains(got, "listing its artifacts") {
		t.Errorf("exit code %d\n%s", code, got)
	}
}

func TestJSONAgainstNFD(t *testing.T) {
	program := repo.NFD(t, "nfd")
	// NFD sets the vars of a rule whose matchAny failed, so here nothing depends on them.
	args := "--output-json --image " + serve(t, strings.Replace(artifact, "vars: {new", "vars: {other", 1)).image + ":v1"
	theirs := must(exec.CommandContext(t.Context(), program, strings.Fields("compat validate-node --plain-http "+args)...).Output())
	ours, _ := run(hostcmd.Discover, "", args)
	var want, got any
	if json.NewDecoder(bytes.NewReader(theirs)).Decode(&want) != nil || json.Unmarshal([]byte(ours), &got) != nil || !cmp.Equal(want, got) {
		t.Errorf("NFD gives\n%s\nand Earmark\n%s", theirs, ours)
	}
}
