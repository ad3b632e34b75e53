package model

import (
	"cmp"
	"errors"
	"runtime"
	"sync"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/device/devices"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/compute/shapes"
	"github.com/rnnshim/rnnshim/internal/objects/registry"
)

// runner is a handle for one call of Run at a time. It keeps its threads, scratch memory and
// plans from one call to the next, and the shapes of the last.
type runner struct {
	part
	handle device.Handle
	object *compute.Handle
	x, y   *descriptor.SequenceShape
}

// runners is those that are not at work.
type runners struct {
	mutex sync.Mutex
	idle  []*runner // the most recently used last
}

func (m *Model[T]) newHandle() (device.Handle, error) {
	handle, err := devices.NewHandle(m.device)
	if err != nil {
		return 0, err
	}
	if err := handle.SetThreads(m.threads); err != nil {
		return 0, errors.Join(err, handle.Destroy())
	}
	return handle, nil
}

// takeRunner makes a new runner only if all are at work.
func (m *Model[T]) takeRunner() (_ *runner, isNew bool, _ error) {
	if r := m.runners.takeIdle(); r != nil {
		return r, false, nil
	}
	handle, err := m.newHandle()
	if err != nil {
		return nil, false, err
	}
	r := &runner{handle: handle}
	tx := registry.Begin()
	r.object, err = compute.FindHandle(tx, handle)
	if tx.End(); err != nil {
		return nil, false, err
	}
	r.adopt(descriptor.ID(m.network), descriptor.ID(handle))
	return r, true, nil
}

func (rs *runners) takeIdle() (r *runner) {
	rs.mutex.Lock()
	defer rs.mutex.Unlock()
	if last := len(rs.idle) - 1; last >= 0 {
		r, rs.idle = rs.idle[last], rs.idle[:last]
	}
	return r
}

// giveBack keeps no more runners than can be at work at once, and little memory with each, so
// that an idle model leaves room for others. A call that needs more is long enough not to
// notice taking it from the pool.
func (rs *runners) giveBack(r *runner) {
	const keptBytes = 256 << 10
	r.object.Shed(keptBytes)
	rs.mutex.Lock()
	kept := len(rs.idle) == 0 || len(rs.idle) < runtime.GOMAXPROCS(0)
	if kept {
		rs.idle = append(rs.idle, r)
	}
	rs.mutex.Unlock()
	if !kept {
		r.free()
	}
}

func (rs *runners) free() {
	for r := rs.takeIdle(); r != nil; r = rs.takeIdle() {
		r.free()
	}
}

// describe makes the runner's shapes those of x, and of a y of the given width.
func (r *runner) describe(x descriptor.SequenceConfig, yWidth int) error {
	if r.x != nil && shapes.SameSequences(&r.x.SequenceConfig, &x) {
		return nil
	}
	y := x
	y.Width = yWidth
	xShape, badX := descriptor.NewSequenceShape(x)
	yShape, badY := descriptor.NewSequenceShape(y)
	if err := cmp.Or(badX, badY); err != nil {
		return err
	}
	r.x, r.y = xShape, yShape
	return nil
}
