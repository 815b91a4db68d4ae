package rule

import (
	"slices"
	"sync"
	"weak"

	"earmark.dev/earmark/internal/feature"
)

// identity names a set's content without keeping the set alive, and is never reused for another.
type identity weak.Pointer[feature.Set]

// gone reports whether the set has been collected. An absent feature never is.
func (id identity) gone() bool {
	return id != identity{} && weak.Pointer[feature.Set](id).Value() == nil
}

// inputs identifies all that an expression or a rule's outputs depend on.
type inputs struct {
	sets [6]identity
	// backrefs spells out the part of rule.matched that was read, as no shared set holds it.
	backrefs string
}

func (in inputs) gone() bool { return slices.ContainsFunc(in.sets[:], identity.gone) }

// memoKey can tell when it will never be asked for again.
type memoKey interface {
	comparable
	gone() bool
}

// memoSize is above the number of hardware models in a fleet. What differs on every node gains nothing from more.
const memoSize = 256

// memo remembers a bounded number of results of a pure function.
type memo[K memoKey, V any] struct {
	mu      sync.RWMutex
	results map[K]V
}

func (m *memo[K, V]) get(key K) (V, bool) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	v, ok := m.results[key]
	return v, ok
}

func (m *memo[K, V]) put(key K, v V) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.results == nil {
		m.results = map[K]V{}
	}
	// Looking at a few on each put keeps the results for hardware that has gone to a small share.
	looked := 0
	for random := range m.results {
		if len(m.results) >= memoSize || random.gone() {
			delete(m.results, random)
		}
		if looked++; looked == 4 {
			break
		}
	}
	m.results[key] = v
}

// identities saves making the same weak pointer twice for one node, which takes a lock in the runtime.
type identities struct {
	n     int
	sets  [16]*feature.Set
	names [16]identity
}

func (c *identities) of(set *feature.Set) identity {
	for i, s := range c.sets[:c.n] {
		if s == set {
			return c.names[i]
		}
	}
	id := identity(weak.Make(set))
	if c.n < len(c.sets) {
		c.sets[c.n], c.names[c.n] = set, id
		c.n++
	}
	return id
}
