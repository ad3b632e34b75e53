// Package device has what a program needs in order to compute: the [Handle] that calls
// run on, the [Buffer] that names their operands, and each device's [Memory]. A handle
// comes from a back end's package, such as device/cpu, or by name from device/devices.
package device

import (
	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/objects/registry"
	"github.com/rnnshim/rnnshim/internal/tracking/trace"
	"github.com/rnnshim/rnnshim/status"
)

// MaxThreads is the most threads that a handle can be set to use.
const MaxThreads = compute.MaxThreads

// Handle is a device with its threads and scratch memory. Any goroutine may use
// it, but its compute calls take turns: to compute side by side, make one each.
type Handle descriptor.ID

// Destroy frees the handle with its threads and scratch memory. Calls that are
// running on it finish first, though Destroy does not wait for them.
func (h Handle) Destroy() (err error) {
	defer trace.Enter("device.Handle.Destroy").Exit(&err)
	return registry.Destroy(descriptor.ID(h), descriptor.KindHandle)
}

func (h Handle) find() (*compute.Handle, error) {
	tx := registry.Begin()
	defer tx.End()
	return compute.FindHandle(tx, h)
}

// SetThreads sets the most CPU threads that a call uses. 0 restores the default:
// RNNSHIM_THREADS, or else the CPUs that the thread which made the handle could
// use, up to GOMAXPROCS and the cgroups' quota. Results do not depend on it.
func (h Handle) SetThreads(threads int) (err error) {
	defer trace.Enter("device.Handle.SetThreads").Exit(&err)
	if threads < 0 || threads > MaxThreads {
		return status.BadParameter.Errorf("the number of threads is %d, want 0 to %d", threads, MaxThreads)
	}
	o, err := h.find()
	if err == nil {
		o.SetThreads(threads)
	}
	return err
}

// YieldProcessors has the handle's CPU threads sleep at once. After a call they otherwise spin for
// up to 200 µs, ready for the next, which delays any other pool of threads that runs in between.
func (h Handle) YieldProcessors() (err error) {
	defer trace.Enter("device.Handle.YieldProcessors").Exit(&err)
	tx := registry.Begin()
	o, err := compute.FindHandle(tx, h)
	if err != nil {
		tx.End()
		return err
	}
	tx.Pin(o) // or a Destroy could dismiss the threads meanwhile
	tx.End()
	defer registry.Unpin(o)
	o.YieldProcessors()
	return nil
}

// Threads gives the most CPU threads that a call uses.
func (h Handle) Threads() (threads int, err error) {
	defer trace.Enter("device.Handle.Threads").Exit(&err)
	o, err := h.find()
	if err != nil {
		return 0, err
	}
	return o.Threads(), nil
}

// Info describes a back end: its Device, such as "cpu", its Kernels, such as "avx2",
// and its Hardware.
type Info = compute.Info

// Info describes the handle's back end.
func (h Handle) Info() (info Info, err error) {
	defer trace.Enter("device.Handle.Info").Exit(&err)
	o, err := h.find()
	if err != nil {
		return Info{}, err
	}
	info = o.Info()
	info.Hardware = o.Memory().Hardware()
	return info, nil
}

// Memory gives the memory manager of the handle's device, which outlives it.
func (h Handle) Memory() (memory *Memory, err error) {
	defer trace.Enter("device.Handle.Memory").Exit(&err)
	o, err := h.find()
	if err != nil {
		return nil, err
	}
	return (*Memory)(o.Memory()), nil
}

// Stream is a GPU's queue of work, such as a cudaStream_t. 0 is the default stream.
type Stream = compute.Stream

// SetStream sets the stream on which later calls queue their work. The caller
// keeps it alive for as long as it makes such calls. The CPU only remembers it.
func (h Handle) SetStream(stream Stream) (err error) {
	defer trace.Enter("device.Handle.SetStream").Exit(&err)
	o, err := h.find()
	if err == nil {
		o.SetStream(stream)
	}
	return err
}

// Stream gives what SetStream set.
func (h Handle) Stream() (stream Stream, err error) {
	defer trace.Enter("device.Handle.Stream").Exit(&err)
	o, err := h.find()
	if err != nil {
		return 0, err
	}
	return o.Stream(), nil
}
