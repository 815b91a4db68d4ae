// Package mirror keeps a copy of a kind of object, shrinking each as it arrives, so that neither a streaming
// nor a paged list is ever held whole. It is small enough for the programs that run on every node.
package mirror

import (
	"context"
	"fmt"
	"math"
	"sync"
	"time"

	internalmeta "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
)

// Sink receives the objects, from one goroutine.
type Sink[T any] struct {
	// Replace gets the whole of a list that succeeded, and never part of one. What is not in it has gone.
	Replace func(all []T)
	Put     func(T)
	Remove  func(T)
}

// Mirror feeds a Sink from a Source.
type Mirror[T any] struct {
	// Backoff paces retries. It may be changed before Run.
	Backoff wait.Backoff

	source Source[T]
	sink   Sink[T]
	synced chan struct{}
	once   sync.Once

	mu      sync.Mutex
	failure error
}

// New returns a Mirror that retries within a few seconds, as suits a program with few replicas.
func New[T any](source Source[T], sink Sink[T]) *Mirror[T] {
	return &Mirror[T]{
		Backoff: wait.Backoff{Duration: 100 * time.Millisecond, Cap: 2 * time.Second, Factor: 2, Jitter: 0.5, Steps: math.MaxInt32},
		source:  source, sink: sink, synced: make(chan struct{}),
	}
}

// Run lists and watches until ctx ends.
func (m *Mirror[T]) Run(ctx context.Context) {
	lw := listWatch{&cache.ListWatch{ListWithContextFunc: m.list, WatchFuncWithContext: m.watch}, m.source.NoStream}
	cache.NewReflectorWithOptions(lw, nil, store[T]{m}, cache.ReflectorOptions{
		Name: m.source.name, TypeDescription: m.source.name, Backoff: &m.Backoff,
		MinWatchTimeout: 30 * time.Minute,
	}).RunWithContext(ctx)
}

type listWatch struct {
	*cache.ListWatch
	noStream bool
}

// IsWatchListSemanticsUnSupported is what the Reflector asks.
func (l listWatch) IsWatchListSemanticsUnSupported() bool { return l.noStream }

// Synced is closed once the sink has had its first whole list.
func (m *Mirror[T]) Synced() <-chan struct{} { return m.synced }

// Err says why the copy may be out of date, or is nil.
func (m *Mirror[T]) Err() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.failure != nil {
		return fmt.Errorf("watching %s: %w", m.source.name, m.failure)
	}
	select {
	case <-m.synced:
		return nil
	default:
		return fmt.Errorf("still listing %s", m.source.name)
	}
}

func (m *Mirror[T]) note(err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.failure = err
}

// list ignores the Reflector's options, which would accept a stale, unpaged list.
func (m *Mirror[T]) list(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
	values, version, err := m.source.list(ctx)
	m.note(err)
	if err != nil {
		return nil, err
	}
	list := &internalmeta.List{ListMeta: metav1.ListMeta{ResourceVersion: version}, Items: make([]runtime.Object, len(values))}
	for i, v := range values {
		list.Items[i] = &item[T]{value: v}
	}
	return list, nil
}

func (m *Mirror[T]) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	w, err := m.source.watch(ctx, options)
	m.note(err)
	return w, err
}

// item carries a shrunken object through the Reflector, which needs only its name and version.
type item[T any] struct {
	metav1.TypeMeta
	metav1.ObjectMeta
	value T
}

func (i *item[T]) DeepCopyObject() runtime.Object {
	c := *i
	return &c
}

func newItem[T any](o Object, value T) *item[T] {
	return &item[T]{value: value, ObjectMeta: metav1.ObjectMeta{Name: o.GetName(), Namespace: o.GetNamespace(), ResourceVersion: o.GetResourceVersion()}}
}

func newBookmark[T any](o Object) *item[T] {
	return &item[T]{ObjectMeta: metav1.ObjectMeta{ResourceVersion: o.GetResourceVersion(), Annotations: o.GetAnnotations()}}
}

// store adapts a Sink to the Reflector's untyped interface.
type store[T any] struct{ m *Mirror[T] }

func (s store[T]) Add(o any) error { return s.Update(o) }
func (s store[T]) Resync() error   { return nil }

func (s store[T]) Update(o any) error {
	s.m.sink.Put(o.(*item[T]).value)
	return nil
}

func (s store[T]) Delete(o any) error {
	s.m.sink.Remove(o.(*item[T]).value)
	return nil
}

func (s store[T]) Replace(all []any, _ string) error {
	values := make([]T, len(all))
	for i, o := range all {
		values[i] = o.(*item[T]).value
	}
	s.m.sink.Replace(values)
	s.m.once.Do(func() { close(s.m.synced) })
	return nil
}
