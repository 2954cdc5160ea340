//go:build full

package output

import (
	"runtime"
	"testing"
)

func TestMemoryIsFlat(t *testing.T) {
	for _, unit := range floods {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		flood(unit, 50<<20)
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; used > 10<<20 {
			t.Errorf("%q: allocated %d bytes", unit, used)
		}
	}
}
