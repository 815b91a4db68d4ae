// Command image packs Earmark's static programs into a multi-architecture container image, with no daemon.
package main

import (
	"archive/tar"
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "image:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	flags := flag.NewFlagSet("image", flag.ExitOnError)
	programs := flags.String("programs", "dist", "`folder` that holds the programs, in linux_<architecture>/")
	archs := flags.String("archs", "amd64 arm64", "architectures, separated by spaces")
	image := flags.String("name", "", "the image's `repository:tag`")
	version := flags.String("version", "", "the programs' version, for the image's label")
	output := flags.String("output", "", "write an OCI archive to this `file`")
	push := flags.Bool("push", false, "push the image, with the credentials of Docker's or Podman's configuration")
	if err := flags.Parse(args); err != nil {
		return err
	}
	// Strict, so that a bare name is never pushed to a default registry.
	tag, err := name.NewTag(*image, name.WithDefaultRegistry(""), name.StrictValidation)
	if err != nil {
		return fmt.Errorf("-name %q is not registry/repository:tag: %w", *image, err)
	}
	index, err := buildIndex(*programs, strings.Fields(*archs), *version)
	if err != nil {
		return err
	}
	if *output != "" {
		if err := writeArchive(*output, tag, index); err != nil {
			return fmt.Errorf("writing %s: %w", *output, err)
		}
	}
	if *push {
		if err := remote.WriteIndex(tag, index, remote.WithAuthFromKeychain(authn.DefaultKeychain)); err != nil {
			return fmt.Errorf("pushing %s: %w", tag, err)
		}
	}
	digest, err := index.Digest()
	if err != nil {
		return err
	}
	fmt.Printf("%s@%s\n", tag, digest)
	return nil
}

// writeArchive writes what `ctr images import` and `kind load image-archive` read.
func writeArchive(path string, tag name.Tag, index v1.ImageIndex) error {
	dir, err := os.MkdirTemp("", "earmark-image")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	folder, err := layout.Write(dir, empty.Index)
	if err != nil {
		return err
	}
	if err := folder.AppendIndex(index, layout.WithAnnotations(map[string]string{
		"io.containerd.image.name":          tag.String(),
		"org.opencontainers.image.ref.name": tag.TagStr(),
	})); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	archive := tar.NewWriter(file)
	return errors.Join(archive.AddFS(os.DirFS(dir)), archive.Close(), file.Close())
}
