package mirror

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
)

// wire is a pointer to a struct with the fields that a reader wants.
type wire[W any] interface {
	*W
	Object
}

// JSON reads any kind in one pass over the response, decoding only the fields that W has.
// W must accept whatever the kind's schema allows: an object that does not decode fails the list.
func JSON[W any, P wire[W], T any](client rest.Interface, r Resource, shrink func(*W) T) Source[T] {
	open := func(ctx context.Context, options metav1.ListOptions, partial string) (io.ReadCloser, error) {
		options.LabelSelector, options.FieldSelector = r.LabelSelector, r.FieldSelector
		request := client.Get().AbsPath(r.Path()).SpecificallyVersionedParams(&options, metav1.ParameterCodec, schema.GroupVersion{Group: metav1.GroupName, Version: "v1"})
		if r.MetadataOnly {
			request.SetHeader("Accept", "application/json;as="+partial+";g=meta.k8s.io;v=v1")
		}
		return request.Stream(ctx)
	}
	return Source[T]{
		PageSize: DefaultPageSize,
		name:     r.Resource,
		page: func(ctx context.Context, options metav1.ListOptions, add func(T)) (metav1.ListMeta, error) {
			body, err := open(ctx, options, "PartialObjectMetadataList")
			if err != nil {
				return metav1.ListMeta{}, err
			}
			defer finish(body)
			return readPage(newDecoder(body), func(w *W) { add(shrink(w)) })
		},
		watch: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			ctx, cancel := context.WithCancel(ctx)
			options.Watch = true
			body, err := open(ctx, options, "PartialObjectMetadata")
			if err != nil {
				cancel()
				return nil, err
			}
			decoder := newDecoder(body)
			return pump(func() { cancel(); _ = body.Close() }, func() (watch.Event, bool) {
				event, err := readEvent[W, P](decoder, shrink)
				if _, bad := errors.AsType[*json.SemanticError](err); bad && ctx.Err() == nil {
					klog.FromContext(ctx).Error(err, "Cannot decode a watch event", "resource", r.Resource)
				}
				// The Reflector resumes a broken stream after the last whole event.
				return event, err == nil
			}), nil
		},
	}
}

// Get reads one object as it is now.
func Get[W any](ctx context.Context, client rest.Interface, r Resource, name string) (*W, error) {
	request := client.Get().AbsPath(r.Path(name))
	if r.MetadataOnly {
		request.SetHeader("Accept", "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1")
	}
	body, err := request.Stream(ctx)
	if err != nil {
		return nil, err
	}
	defer finish(body)
	var w W
	if err := json.UnmarshalDecode(newDecoder(body), &w); err != nil {
		return nil, fmt.Errorf("reading %s %s: %w", r.Resource, name, err)
	}
	return &w, nil
}

// finish reads an answer to its end, or the API server would log the request as aborted.
func finish(body io.ReadCloser) {
	_, _ = io.Copy(io.Discard, body)
	_ = body.Close()
}

// newDecoder skips checks that the API server has made already.
func newDecoder(r io.Reader) *jsontext.Decoder {
	return jsontext.NewDecoder(r, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

func readPage[W any](d *jsontext.Decoder, add func(*W)) (metav1.ListMeta, error) {
	var page metav1.ListMeta
	err := eachMember(d, func(name string) error {
		switch {
		case name == "metadata":
			return json.UnmarshalDecode(d, &page)
		case name != "items" || d.PeekKind() != '[':
			return d.SkipValue()
		}
		return within(d, ']', func() error {
			var w W
			if err := json.UnmarshalDecode(d, &w); err != nil {
				return err
			}
			add(&w)
			return nil
		})
	})
	return page, err
}

// readEvent relies on the type coming before the object, as the API server always writes it.
func readEvent[W any, P wire[W], T any](d *jsontext.Decoder, shrink func(*W) T) (watch.Event, error) {
	var event watch.Event
	err := eachMember(d, func(name string) error {
		switch {
		case name == "type":
			return json.UnmarshalDecode(d, &event.Type)
		case name != "object":
			return d.SkipValue()
		case event.Type == watch.Error:
			event.Object = &metav1.Status{}
			return json.UnmarshalDecode(d, event.Object)
		case event.Type == watch.Bookmark:
			var m Metadata
			err := json.UnmarshalDecode(d, &m)
			event.Object = newBookmark[T](&m)
			return err
		}
		var w W
		if err := json.UnmarshalDecode(d, &w); err != nil {
			return err
		}
		event.Object = newItem(P(&w), shrink(&w))
		return nil
	})
	return event, err
}

// eachMember calls read at the value of each member of the next object.
func eachMember(d *jsontext.Decoder, read func(name string) error) error {
	return within(d, '}', func() error {
		name, err := d.ReadToken()
		if err != nil {
			return err
		}
		return read(name.String())
	})
}

// within opens an object or array, and calls read until its end.
func within(d *jsontext.Decoder, end jsontext.Kind, read func() error) error {
	if _, err := d.ReadToken(); err != nil {
		return err
	}
	for d.PeekKind() != end {
		if err := read(); err != nil {
			return err
		}
	}
	_, err := d.ReadToken()
	return err
}
