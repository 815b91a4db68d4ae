// Package compat checks a machine against the compatibility artifact that is attached to a container image.
package compat

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	oci "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/registry"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/retry"
)

// ArtifactType marks the referrer of an image that holds its compatibility sets.
const ArtifactType = "application/vnd.nfd.image-compatibility.v1alpha1"

const maxArtifact = 4 << 20

// Image says where to find an artifact.
type Image struct {
	// Reference is registry/repository with a tag or a digest.
	Reference string
	// Platform, if not nil, picks one image of an index.
	Platform   *oci.Platform
	PlainHTTP  bool
	Credential auth.Credential
}

// ParsePlatform reads os[/arch[/variant]][:os_version]. A missing architecture is defaultArch.
func ParsePlatform(text, defaultArch string) (*oci.Platform, error) {
	path, osVersion, _ := strings.Cut(text, ":")
	parts := strings.Split(path, "/")
	if len(parts) > 3 || slices.Contains(parts, "") {
		return nil, fmt.Errorf("%q is not of the form os[/arch[/variant]][:os_version]", text)
	}
	parts = append(parts, []string{"", defaultArch, ""}[len(parts):]...)
	return &oci.Platform{OS: parts[0], Architecture: parts[1], Variant: parts[2], OSVersion: osVersion}, nil
}

// Fetch returns the first layer of the image's newest artifact.
func (i Image) Fetch(ctx context.Context) ([]byte, error) {
	repository, err := remote.NewRepository(i.Reference)
	if err != nil {
		return nil, fmt.Errorf("%w; write the image as registry/repository:tag", err)
	}
	repository.PlainHTTP = i.PlainHTTP
	repository.Client = &auth.Client{
		Client: retry.DefaultClient, Cache: auth.NewCache(), Credential: auth.StaticCredential(repository.Reference.Registry, i.Credential),
	}
	image, err := oras.Resolve(ctx, repository, repository.Reference.ReferenceOrDefault(), oras.ResolveOptions{TargetPlatform: i.Platform})
	if err != nil {
		return nil, err
	}
	artifacts, err := registry.Referrers(ctx, repository, image, ArtifactType)
	if err != nil {
		return nil, fmt.Errorf("listing its artifacts: %w", err)
	}
	if len(artifacts) == 0 {
		return nil, fmt.Errorf("it has no artifact of type %s", ArtifactType)
	}
	newest := slices.MaxFunc(artifacts, func(a, b oci.Descriptor) int { return created(a).Compare(created(b)) })
	data, err := fetch(ctx, repository, newest)
	if err != nil {
		return nil, err
	}
	var manifest oci.Manifest
	if err := json.Unmarshal(data, &manifest); err != nil {
		return nil, fmt.Errorf("its artifact's manifest: %w", err)
	}
	if len(manifest.Layers) == 0 {
		return nil, errors.New("its artifact has no layer")
	}
	return fetch(ctx, repository, manifest.Layers[0])
}

// created is the zero time for an artifact that does not say, which is then the oldest.
func created(d oci.Descriptor) time.Time {
	at, _ := time.Parse(time.RFC3339, d.Annotations[oci.AnnotationCreated])
	return at
}

func fetch(ctx context.Context, from content.Fetcher, d oci.Descriptor) ([]byte, error) {
	if d.Size > maxArtifact {
		return nil, fmt.Errorf("its artifact has a part of %d bytes, over the limit of %d", d.Size, maxArtifact)
	}
	return content.FetchAll(ctx, from, d)
}
