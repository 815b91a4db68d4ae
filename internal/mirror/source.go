package mirror

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
)

// DefaultPageSize is how many objects a list asks for at a time.
const DefaultPageSize = 200

// Source lists and watches one kind, as values of T.
type Source[T any] struct {
	// PageSize bounds each list request. Zero turns paging off.
	PageSize int64
	// NoStream makes a Mirror's lists paged even where the API server could stream them.
	NoStream bool

	name  string
	page  func(ctx context.Context, options metav1.ListOptions, add func(T)) (metav1.ListMeta, error)
	watch func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error)
}

// List returns the objects as they are now, or an error if any page failed.
func (s Source[T]) List(ctx context.Context) ([]T, error) {
	values, _, err := s.list(ctx)
	return values, err
}

func (s Source[T]) list(ctx context.Context) (values []T, version string, err error) {
	options := metav1.ListOptions{Limit: s.PageSize}
	for {
		page, err := s.page(ctx, options, func(v T) { values = append(values, v) })
		if err != nil {
			return nil, "", fmt.Errorf("listing %s: %w", s.name, err)
		}
		if options.Continue = page.Continue; options.Continue == "" {
			return values, page.ResourceVersion, nil
		}
	}
}

// Typed reads a built-in kind through a typed client, which can use protobuf. O is a pointer such as *corev1.Node.
func Typed[O Object, T any](name string, lw cache.ListerWatcherWithContext, shrink func(O) T) Source[T] {
	return Source[T]{
		PageSize: DefaultPageSize,
		name:     name,
		page: func(ctx context.Context, options metav1.ListOptions, add func(T)) (metav1.ListMeta, error) {
			list, err := lw.ListWithContext(ctx, options)
			if err != nil {
				return metav1.ListMeta{}, err
			}
			page, err := meta.ListAccessor(list)
			if err != nil {
				return metav1.ListMeta{}, err
			}
			err = meta.EachListItem(list, func(o runtime.Object) error {
				add(shrink(o.(O)))
				return nil
			})
			return metav1.ListMeta{ResourceVersion: page.GetResourceVersion(), Continue: page.GetContinue()}, err
		},
		watch: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			w, err := lw.WatchWithContext(ctx, options)
			if err != nil {
				return nil, err
			}
			return pump(w.Stop, func() (watch.Event, bool) {
				event, open := <-w.ResultChan()
				switch o, ok := event.Object.(O); {
				case !ok:
				case event.Type == watch.Bookmark:
					event.Object = newBookmark[T](o)
				default:
					event.Object = newItem(o, shrink(o))
				}
				return event, open
			}), nil
		},
	}
}

// pump is a watch whose events come from next. Stopping it calls stop, which must make next return.
// watch.Filter would leave its goroutine blocked on an event that nobody reads.
func pump(stop func(), next func() (watch.Event, bool)) watch.Interface {
	events := make(chan watch.Event)
	w := watch.NewProxyWatcher(events)
	go func() {
		<-w.StopChan()
		stop()
	}()
	go func() {
		defer close(events)
		for event, ok := next(); ok; event, ok = next() {
			select {
			case events <- event:
			case <-w.StopChan():
				return
			}
		}
	}()
	return w
}
