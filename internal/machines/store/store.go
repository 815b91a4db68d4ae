// Package store keeps mirrored objects by name and by group, and tells of each change.
package store

import (
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"earmark.dev/earmark/internal/mirror"
)

// Object is a pointer to an object that nobody changes once it is stored.
type Object interface {
	comparable
	GetNamespace() string
	GetName() string
	GetUID() types.UID
	GetResourceVersion() string
}

// Store holds the objects of one kind.
type Store[T Object] struct {
	groupsOf func(T) []string
	changed  func(before, after T)

	mu     sync.RWMutex
	items  map[types.NamespacedName]T
	groups map[string][]types.NamespacedName
}

// New returns an empty Store. groupsOf, unless nil, names the groups that an object is in.
// changed is called after each change, with nil for the side on which the object does not exist.
func New[T Object](groupsOf func(T) []string, changed func(before, after T)) *Store[T] {
	return &Store[T]{groupsOf: groupsOf, changed: changed, items: map[types.NamespacedName]T{}, groups: map[string][]types.NamespacedName{}}
}

// Get returns an object, or nil.
func (s *Store[T]) Get(namespace, name string) T {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.items[types.NamespacedName{Namespace: namespace, Name: name}]
}

// Group returns the objects in a group.
func (s *Store[T]) Group(group string) []T {
	s.mu.RLock()
	defer s.mu.RUnlock()
	objects := make([]T, 0, len(s.groups[group]))
	for _, key := range s.groups[group] {
		objects = append(objects, s.items[key])
	}
	return objects
}

// All returns every object.
func (s *Store[T]) All() []T {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.Collect(maps.Values(s.items))
}

// Wrote stores the API server's answer to a write, so that the next pass need not wait for the watch to see it.
func (s *Store[T]) Wrote(obj T) {
	var none T
	s.update(keyOf(obj), obj, func(old T) bool { return old != none && old.GetUID() == obj.GetUID() && newer(obj, old) })
}

// Sink connects the Store to a mirror.
func (s *Store[T]) Sink() mirror.Sink[T] {
	var none T
	return mirror.Sink[T]{
		Replace: s.replace,
		Put: func(obj T) {
			s.update(keyOf(obj), obj, func(old T) bool { return old == none || old.GetUID() != obj.GetUID() || newer(obj, old) })
		},
		Remove: func(obj T) { s.update(keyOf(obj), none, func(old T) bool { return old != none }) },
	}
}

// replace believes a list even if its versions are older, as they are after etcd is restored.
func (s *Store[T]) replace(all []T) {
	var none T
	var changes [][2]T
	s.mu.Lock()
	gone := maps.Clone(s.items)
	for _, obj := range all {
		key := keyOf(obj)
		if old := gone[key]; old == none || old.GetUID() != obj.GetUID() || old.GetResourceVersion() != obj.GetResourceVersion() {
			s.set(key, old, obj)
			changes = append(changes, [2]T{old, obj})
		}
		delete(gone, key)
	}
	for key, old := range gone {
		s.set(key, old, none)
		changes = append(changes, [2]T{old, none})
	}
	s.mu.Unlock()
	for _, change := range changes {
		s.changed(change[0], change[1])
	}
}

func (s *Store[T]) update(key types.NamespacedName, obj T, accept func(old T) bool) {
	s.mu.Lock()
	old := s.items[key]
	accepted := accept(old)
	if accepted {
		s.set(key, old, obj)
	}
	s.mu.Unlock()
	if accepted {
		s.changed(old, obj)
	}
}

func (s *Store[T]) set(key types.NamespacedName, old, obj T) {
	var none T
	if s.items[key] = obj; obj == none {
		delete(s.items, key)
	}
	before, after := s.groupsFor(old), s.groupsFor(obj)
	if slices.Equal(before, after) {
		return
	}
	for _, group := range before {
		if s.groups[group] = slices.DeleteFunc(s.groups[group], func(k types.NamespacedName) bool { return k == key }); len(s.groups[group]) == 0 {
			delete(s.groups, group)
		}
	}
	for _, group := range after {
		s.groups[group] = append(s.groups[group], key)
	}
}

func (s *Store[T]) groupsFor(obj T) []string {
	var none T
	if obj == none || s.groupsOf == nil {
		return nil
	}
	return s.groupsOf(obj)
}

func keyOf[T Object](obj T) types.NamespacedName {
	return types.NamespacedName{Namespace: obj.GetNamespace(), Name: obj.GetName()}
}

func newer[T Object](a, b T) bool {
	order, err := resourceversion.CompareResourceVersion(a.GetResourceVersion(), b.GetResourceVersion())
	return err != nil || order > 0
}
