package engine

import "sync"

// A memo keeps the results of work that need not be done twice.
type memo[V any] struct {
	mu      sync.Mutex
	results map[string]V
}

// once returns the result for a key, and calls work unless that has succeeded before.
func (m *memo[V]) once(key string, work func() (V, error)) (V, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if result, ok := m.results[key]; ok {
		return result, nil
	}
	result, err := work()
	if err == nil {
		if m.results == nil {
			m.results = map[string]V{}
		}
		m.results[key] = result
	}
	return result, err
}
