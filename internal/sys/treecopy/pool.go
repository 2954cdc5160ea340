package treecopy

import (
	"sync"
	"sync/atomic"
)

// A pool bounds how many goroutines help with one walk of a tree.
type pool chan struct{}

// each calls do with the numbers below n, and stops at the first error, which it returns. Free goroutines join
// in at any time, as one folder may hold most of a tree.
func (c pool) each(n int, do func(i int) error) error {
	var (
		next    atomic.Int64
		failure atomic.Pointer[error]
		helpers sync.WaitGroup
		work    func()
	)
	work = func() {
		for failure.Load() == nil {
			i := int(next.Add(1)) - 1
			if i >= n {
				return
			}
			if i+1 < n {
				select {
				case c <- struct{}{}:
					helpers.Go(func() { work(); <-c })
				default:
				}
			}
			if err := do(i); err != nil {
				failure.CompareAndSwap(nil, new(err))
			}
		}
	}
	work()
	helpers.Wait()
	if err := failure.Load(); err != nil {
		return *err
	}
	return nil
}
