package store

import (
	"encoding/json"
	"sync"

	"github.com/looptick/looptick/internal/core/loop"
)

// decoded remembers the lines that this process has read lately. A tick reads its
// run's log a dozen times, and nothing changes an event in place.
var decoded struct {
	sync.Mutex
	events map[string]loop.Event
	size   int
}

const maxDecoded = 4 << 20

func decode(line []byte) (loop.Event, error) {
	decoded.Lock()
	e, known := decoded.events[string(line)]
	decoded.Unlock()
	if known {
		return e, nil
	}
	if err := json.Unmarshal(line, &e); err != nil {
		return e, err
	}
	decoded.Lock()
	defer decoded.Unlock()
	if decoded.size += len(line); decoded.size > maxDecoded || decoded.events == nil {
		decoded.events, decoded.size = map[string]loop.Event{}, len(line)
	}
	decoded.events[string(line)] = e
	return e, nil
}
