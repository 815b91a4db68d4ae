package operator

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/util/wait"

	"earmark.dev/earmark/internal/mirror"
)

// row is the part of an object that the operator needs.
type row[T any] struct {
	name, version string
	value         T
}

func rowOf[T any](o mirror.Object, value T) row[T] {
	return row[T]{o.GetName(), o.GetResourceVersion(), value}
}

// table mirrors one kind by name. Its values must not be changed.
type table[T any] struct {
	*mirror.Mirror[row[T]]

	mu     sync.Mutex
	values map[string]T
	newest string
}

// newTable calls changed after each change to a value, and after each list.
func newTable[T any](source mirror.Source[row[T]], changed func()) *table[T] {
	t := &table[T]{}
	update := func(change func() bool) {
		t.mu.Lock()
		defer t.mu.Unlock()
		if change() {
			changed()
		}
	}
	put := func(r row[T]) bool {
		old, known := t.values[r.name]
		t.values[r.name], t.newest = r.value, later(t.newest, r.version)
		return !known || !reflect.DeepEqual(old, r.value)
	}
	t.Mirror = mirror.New(source, mirror.Sink[row[T]]{
		Put: func(r row[T]) { update(func() bool { return put(r) }) },
		Remove: func(r row[T]) {
			update(func() bool {
				put(r)
				delete(t.values, r.name)
				return true
			})
		},
		Replace: func(all []row[T]) {
			update(func() bool {
				t.values, t.newest = make(map[string]T, len(all)), ""
				for _, r := range all {
					put(r)
				}
				return true
			})
		},
	})
	return t
}

func later(a, b string) string {
	if order, err := resourceversion.CompareResourceVersion(a, b); err == nil && order > 0 {
		return a
	}
	return b
}

// get returns the zero value if there is no such object.
func (t *table[T]) get(name string) T {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.values[name]
}

func (t *table[T]) all() []T {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Collect(maps.Values(t.values))
}

// await returns once the table has seen the write that gave this version, so that the next decision builds on it.
func (t *table[T]) await(ctx context.Context, version string) error {
	err := wait.PollUntilContextTimeout(ctx, 5*time.Millisecond, requestTimeout, true, func(context.Context) (bool, error) {
		t.mu.Lock()
		defer t.mu.Unlock()
		return later(version, t.newest) == t.newest, nil
	})
	if err != nil {
		return fmt.Errorf("the watch has not shown a write: %w", err)
	}
	return nil
}
