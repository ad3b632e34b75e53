// Package ram tells what memory the machine has. Go ends a process whose heap cannot grow, so
// a large allocation is held against this first.
package ram

import (
	"math"
	"sync"

	"github.com/pbnjay/memory"
)

// Installed gives the bytes of physical memory, or the largest int if the system does not tell.
var Installed = sync.OnceValue(func() int {
	if bytes := memory.TotalMemory(); bytes > 0 && bytes < math.MaxInt {
		return int(bytes)
	}
	return math.MaxInt
})
