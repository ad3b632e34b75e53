// Package own serves include/rnnshim.h, the library's own C API. Each function
// here bears the name of the C function that it implements, and the header
// documents it. The generated files carry the calls from C to them.
package own

import (
	"github.com/rnnshim/rnnshim/capi/boundary"
	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/status"
)

func statusOf(err error) int32 { return int32(status.Of(err)) }

func rnnshimGetLiveCount(kind rnnshimKind_t, count boundary.Out[int]) error {
	return count.Give(func() (int, error) {
		switch counts := descriptor.LiveCounts(); {
		case kind == RNNSHIM_KIND_ALL:
			return counts.Total(), nil
		case kind < 0 || int(kind) >= len(counts):
			return 0, status.BadParameter.Errorf("the kind is %v, want 0 to %d", kind, len(counts)-1)
		default:
			return counts[kind], nil
		}
	})
}

func rnnshimGetOwner(object device.Addr, owner boundary.Out[device.Addr]) error {
	return owner.Give(func() (device.Addr, error) {
		id, err := descriptor.OwnerOf(descriptor.ID(object))
		return device.Addr(id), err
	})
}
