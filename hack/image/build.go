package main

import (
	"archive/tar"
	"bytes"
	"encoding/pem"
	"errors"
	"io"
	"os"
	"path/filepath"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

// buildIndex gives the same digest for the same programs: nothing in it has a time.
func buildIndex(programs string, archs []string, version string) (v1.ImageIndex, error) {
	if len(archs) == 0 {
		return nil, errors.New("-archs names no architecture")
	}
	var index v1.ImageIndex = empty.Index
	for _, arch := range archs {
		image, err := buildImage(filepath.Join(programs, "linux_"+arch), arch, version)
		if err != nil {
			return nil, err
		}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{
			Add:        image,
			Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: "linux", Architecture: arch}},
		})
	}
	return index, nil
}

func buildImage(programs, arch, version string) (v1.Image, error) {
	files, err := rootFolder(programs)
	if err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(files)), nil }
	layer, err := tarball.LayerFromOpener(open, tarball.WithMediaType(types.OCILayer), tarball.WithCompressedCaching)
	if err != nil {
		return nil, err
	}
	base := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	image, err := mutate.ConfigFile(base, &v1.ConfigFile{
		OS:           "linux",
		Architecture: arch,
		RootFS:       v1.RootFS{Type: "layers"},
		Config: v1.Config{
			User:       "65534:65534", // numeric, so that the kubelet can verify runAsNonRoot
			Env:        []string{"PATH=/"},
			Entrypoint: []string{"/earmark"},
			Labels: map[string]string{
				"org.opencontainers.image.title":    "Earmark",
				"org.opencontainers.image.version":  version,
				"org.opencontainers.image.licenses": "Apache-2.0",
			},
		},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(image, layer)
}

// rootFolder is the image's only layer, as a tar.
func rootFolder(programs string) ([]byte, error) {
	var out bytes.Buffer
	archive := tar.NewWriter(&out)
	var errs []error
	add := func(header tar.Header, content []byte) {
		header.Size = int64(len(content))
		errs = append(errs, archive.WriteHeader(&header))
		_, err := archive.Write(content)
		errs = append(errs, err)
	}
	for _, program := range []string{"earmark", "earmark-agent", "earmark-topology"} {
		content, err := os.ReadFile(filepath.Join(programs, program))
		if err != nil {
			return nil, err
		}
		add(tar.Header{Name: program, Mode: 0o755}, content)
	}
	for _, dir := range []string{"host/", "etc/", "etc/ssl/", "etc/ssl/certs/"} {
		add(tar.Header{Name: dir, Mode: 0o755, Typeflag: tar.TypeDir}, nil)
	}
	// What the agent reads in /proc is the same in every namespace, so the host's need not be mounted.
	add(tar.Header{Name: "host/proc", Mode: 0o777, Typeflag: tar.TypeSymlink, Linkname: "/proc"}, nil)
	add(tar.Header{Name: "etc/ssl/certs/ca-certificates.crt", Mode: 0o644}, publicAuthorities())
	err := errors.Join(append(errs, archive.Close())...)
	return out.Bytes(), err
}

// publicAuthorities are for workload clusters and registries with a publicly signed certificate.
func publicAuthorities() []byte {
	var out []byte
	for root := range bundle.Roots() {
		if root.Constraint == nil { // PEM cannot carry a constraint
			out = append(out, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return out
}
