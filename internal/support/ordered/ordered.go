// Package ordered has a map that is walked in the order of insertion, so that a
// state machine does the same thing each time it is given the same inputs.
package ordered

import "iter"

// Map is empty as its zero value.
type Map[K comparable, V any] struct {
	entries     map[K]*entry[V]
	first, last *entry[V]
}

type entry[V any] struct {
	value          V
	previous, next *entry[V]
	deleted        bool
}

// Len counts the keys.
func (m *Map[K, V]) Len() int { return len(m.entries) }

// Get returns the key's value, or the zero value.
func (m *Map[K, V]) Get(key K) (value V) {
	if e := m.entries[key]; e != nil {
		return e.value
	}
	return value
}

// Put adds a key at the end, in place of any earlier entry for it.
func (m *Map[K, V]) Put(key K, value V) {
	m.Delete(key)
	e := &entry[V]{value: value, previous: m.last}
	if m.last == nil {
		m.first = e
	} else {
		m.last.next = e
	}
	if m.entries == nil {
		m.entries = map[K]*entry[V]{}
	}
	m.entries[key], m.last = e, e
}

// Delete removes a key, if it is there.
func (m *Map[K, V]) Delete(key K) {
	e := m.entries[key]
	if e == nil {
		return
	}
	delete(m.entries, key)
	e.deleted = true
	if e.previous == nil {
		m.first = e.next
	} else {
		e.previous.next = e.next
	}
	if e.next == nil {
		m.last = e.previous
	} else {
		e.next.previous = e.previous
	}
}

// Values yields the values, oldest first. The loop may delete any key.
func (m *Map[K, V]) Values() iter.Seq[V] {
	return func(yield func(V) bool) {
		for e := m.first; e != nil; e = e.next {
			if !e.deleted && !yield(e.value) {
				return
			}
		}
	}
}
