package main

import (
	"archive/tar"
	"crypto/x509"
	"errors"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/validate"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// programsFolder holds programs whose content is their architecture and name.
func programsFolder(t *testing.T) string {
	dir := t.TempDir()
	for _, arch := range []string{"amd64", "arm64"} {
		check(t, os.Mkdir(filepath.Join(dir, "linux_"+arch), 0o750))
		for _, program := range []string{"earmark", "earmark-agent", "earmark-topology"} {
			check(t, os.WriteFile(filepath.Join(dir, "linux_"+arch, program), []byte(arch+program), 0o600))
		}
	}
	return dir
}

// contents maps each path to its content, or to a link's target.
func contents(t *testing.T, image v1.Image) map[string]string {
	files := map[string]string{}
	archive := tar.NewReader(mutate.Extract(image))
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		check(t, err)
		content, err := io.ReadAll(archive)
		check(t, err)
		files[header.Name] = string(content) + header.Linkname
	}
}

func TestPushedImageServesEachArchitecture(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	tag, err := name.NewTag(server.Listener.Addr().String() + "/earmark:v1")
	check(t, err)
	programs := programsFolder(t)
	check(t, run([]string{"-programs", programs, "-name", tag.String(), "-version", "v1", "-push"}))

	index, err := remote.Index(tag)
	check(t, err)
	check(t, validate.Index(index))
	for _, arch := range []string{"amd64", "arm64"} {
		image, err := remote.Image(tag, remote.WithPlatform(v1.Platform{OS: "linux", Architecture: arch}))
		check(t, err)
		files := contents(t, image)
		for path, want := range map[string]string{
			"earmark": arch + "earmark", "earmark-agent": arch + "earmark-agent", "earmark-topology": arch + "earmark-topology",
			"host/proc": "/proc",
		} {
			if files[path] != want {
				t.Errorf("%s: /%s is %q, want %q", arch, path, files[path], want)
			}
		}
		if !x509.NewCertPool().AppendCertsFromPEM([]byte(files["etc/ssl/certs/ca-certificates.crt"])) {
			t.Errorf("%s: no certificate authorities", arch)
		}
	}

	again, err := buildIndex(programs, []string{"amd64", "arm64"}, "v1")
	check(t, err)
	first, err := index.Digest()
	check(t, err)
	if second, err := again.Digest(); err != nil || first != second {
		t.Errorf("a second build has the digest %s (%v), the first %s", second, err, first)
	}
}

func TestBadInputIsNamed(t *testing.T) {
	programs := programsFolder(t)
	for want, args := range map[string][]string{
		"registry/repository:tag": {"-name", "earmark:v1"},
		"linux_s390x/earmark":     {"-name", "localhost/earmark:v1", "-archs", "s390x"},
		"no architecture":         {"-name", "localhost/earmark:v1", "-archs", ""},
	} {
		if err := run(append(args, "-programs", programs)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want an error with %q", args, err, want)
		}
	}
}
