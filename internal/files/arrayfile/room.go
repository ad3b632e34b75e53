package arrayfile

import (
	"fmt"
	"unsafe"

	"github.com/rnnshim/rnnshim/internal/basics/checked"
	"github.com/rnnshim/rnnshim/internal/host/ram"
)

// Arrays up to this size are no more of a risk than the rest of the heap.
const smallArray = 1 << 20

// Make is make for an array that may not fit.
func Make[T Number](elements int) ([]T, error) { return allocate[T](elements, 0) }

// allocate is make for an array that may not fit, beside so many bytes that are in use.
// Go ends a process whose heap cannot grow, so the kernel is asked first.
func allocate[T any](elements, inUse int) ([]T, error) {
	var element T
	bytes := checked.Mul(elements, int(unsafe.Sizeof(element)))
	if total := checked.Add(bytes, inUse); total < 0 || total > ram.WithSwap() {
		return nil, fmt.Errorf("the array takes %d bytes to read, more than the machine's memory", uint(total))
	}
	if bytes > smallArray {
		if err := ram.TryGrowing(bytes); err != nil {
			return nil, fmt.Errorf("no room for the array's %d bytes: %w", bytes, err)
		}
	}
	return make([]T, elements), nil
}
