package snapshot

import "sync"

// recall is what one scan of a project learns for the next, so that an
// unchanged project starts no git and measures no large folder again.
type recall struct {
	settings memo[settings]
	tracked  memo[pathSet]
	indexes  memo[maskedIndex]
	oversize memo[bool]
}

// A memo keeps results for as long as the files that they came from stay the same.
type memo[T any] struct {
	mu      sync.Mutex
	entries map[string]memoEntry[T]
}

type memoEntry[T any] struct {
	value   T
	variant string
	inputs  map[string]stamp
}

// get returns the result for key, computing it if the variant or an input has
// changed. Compute names its inputs, which need not exist; without any, its
// result is not kept.
func (m *memo[T]) get(key, variant string, compute func() (value T, inputs []string, err error)) (T, error) {
	m.mu.Lock()
	entry, valid := m.entries[key]
	m.mu.Unlock()
	valid = valid && entry.variant == variant
	for path, was := range entry.inputs {
		valid = valid && stampAt(path) == was
	}
	if valid {
		return entry.value, nil
	}

	start := fileClock()
	value, inputs, err := compute()
	entry = memoEntry[T]{value, variant, map[string]stamp{}}
	keep := err == nil && len(inputs) > 0
	for _, path := range inputs {
		entry.inputs[path] = stampAt(path)
		keep = keep && settlesAt(entry.inputs[path].ctime) <= start
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.entries, key)
	if keep {
		if m.entries == nil {
			m.entries = map[string]memoEntry[T]{}
		}
		m.entries[key] = entry
	}
	return value, err
}
