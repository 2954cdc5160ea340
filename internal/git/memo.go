package git

import "sync"

// A memo remembers what was lately read or written of objects, by their ids. It
// starts afresh when it is full. What it holds must not be changed.
type memo[T any] struct {
	mu    sync.Mutex
	known map[string]T
	size  int
}

// maxMemo is about how many bytes a memo holds.
const maxMemo = 2 << 20

func (m *memo[T]) get(id string) (T, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	value, ok := m.known[id]
	return value, ok
}

func (m *memo[T]) put(id string, value T, size int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.size += size + len(id); m.known == nil || m.size > maxMemo {
		m.known, m.size = map[string]T{}, size
	}
	m.known[id] = value
}
