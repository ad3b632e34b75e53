// Package cpu is the back end that computes on the host's processors.
//
// It picks its kernels when a handle is made: AVX-512, AVX2 with FMA, or NEON,
// where the processor has them, and plain Go elsewhere. RNNSHIM_KERNELS names another set.
// On x86-64 and arm64 it treats denormals as zero while it computes, and then
// restores the thread's floating-point mode.
package cpu

import (
	"encoding/binary"
	"strings"
	"sync/atomic"

	"golang.org/x/sys/cpu"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/basics/raw"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/compute/mem"
	"github.com/rnnshim/rnnshim/internal/host/affinity"
	"github.com/rnnshim/rnnshim/internal/host/env"
	"github.com/rnnshim/rnnshim/internal/kernels"
	"github.com/rnnshim/rnnshim/internal/tracking/trace"
	"github.com/rnnshim/rnnshim/status"
)

// NewHandle makes a handle that computes on the CPU, on host memory. The caller
// owns it.
func NewHandle() (h device.Handle, err error) {
	defer trace.Enter("cpu.NewHandle").Exit(&err)
	set, err := chooseKernels(env.Get("RNNSHIM_KERNELS"))
	if err != nil {
		return 0, err
	}
	id, err := compute.NewHandle(newBackend(set))
	return device.Handle(id), err
}

func chooseKernels(name string) (*kernels.Set, error) {
	var names []string
	for _, set := range kernels.Available() {
		if name == "" || name == set.Name {
			return set, nil
		}
		names = append(names, set.Name)
	}
	return nil, status.NotSupported.Errorf("RNNSHIM_KERNELS is %q, want one that this processor runs: %s", name, strings.Join(names, " or "))
}

// backend keeps each kind of job as a field, so that starting one allocates nothing.
type backend struct {
	kernels *kernels.Set
	team    *team
	machine machine
	// Tests replace these four.
	divide func(shape compute.Shape, threads int, kind passKind) division
	feed   func(shape *compute.Shape, split division, threads int) feeding
	pairs  func(shape *compute.Shape, t tiers, split division) bool
	pipe   func(work compute.Work, plans *layerPlans, threads int) pipeline

	matMulScratch int // for each worker

	trial trial

	// For the current call:
	threads  int
	layers   *layerPlans
	alone    *layerPlans // the same for one thread
	chain    span        // the layers that are still to come
	restore  threadState
	evolving bool       // holds evolvingMutex
	filling  [1]float32 // a value on its way to another type

	_ cpu.CacheLinePad // helpers read what follows

	forward    forwardJob
	fed        feedingJob
	pipelined  pipelineJob
	sharedStep sharedStepJob
	backward   backwardJob
	matMul     matMulJob
	gradients  gradientJob
	add        addJob
	scaling    scalingJob
	dropout    dropoutJob
	attention  attentionJob
}

func newBackend(set *kernels.Set) *backend {
	b := &backend{kernels: set, team: newTeam(affinity.Current()), machine: hostMachine(set), matMulScratch: mostMatMulScratch(set), trial: newTrial(clock)}
	b.divide, b.feed, b.pairs, b.pipe = b.machine.cheapestDivision, b.machine.cheapestFeeding, b.machine.pairingPays, b.machine.cheapestPipeline
	b.matMul.set = set
	return b
}

func (b *backend) Info() device.Info { return device.Info{Device: "cpu", Kernels: b.kernels.Name} }

func (b *backend) Memory() *mem.Manager { return mem.Host() }

func (b *backend) Close() { b.team.dismiss() }

// YieldProcessors implements [compute.Spinner].
func (b *backend) YieldProcessors() { b.team.adjourn() }

// callers counts the compute calls in progress, on all handles.
var callers atomic.Int64

// threadsOf gives the most threads that a call should use at this moment.
func (b *backend) threadsOf(plan *compute.Plan) int {
	threads := plan.Threads
	// Calls that run side by side share the processors out.
	if others := int(callers.Load()); others > 0 {
		threads = min(threads, max(1, max(threads, b.team.processors)/(others+1)))
	}
	if b.team.turnout.rests() {
		threads = b.team.turnout.beginCall(threads, cyclesOfCall(plan))
	}
	// Other operations have calls of different sizes on one plan.
	if isRNN := plan.Schedule != nil && plan.Attention == nil; isRNN && threads > 1 && !b.team.turnout.steady {
		return b.trial.beginCall(plan, threads)
	}
	return threads
}

func (b *backend) Begin(plan *compute.Plan, _ compute.Stream, room *mem.Scratch) error {
	b.threads = b.threadsOf(plan)
	scratch, err := room.Ensure(b.follow(plan))
	if err != nil {
		b.trial.inCall = false
		return err
	}
	roomBytes := room.OwnBytes()
	if roomBytes > b.team.roomBytes {
		b.team.turnout.excuseCall()
	}
	update(&b.team.scratch, &scratch)
	update(&b.team.roomBytes, &roomBytes)
	callers.Add(1)
	b.restore = enterThreadState()
	return nil
}

func (b *backend) End() error {
	if b.evolving {
		b.evolving = false
		evolvingMutex.Unlock()
	}
	b.trial.endCall()
	b.team.turnout.endCall()
	b.restore.leave()
	callers.Add(-1)
	return nil
}

func (b *backend) Write(dst device.Addr, src []byte) { copyStates(raw.Slice[byte](dst, len(src)), src) }

func (b *backend) Read(dst []byte, src device.Addr) { copyStates(dst, raw.Slice[byte](src, len(dst))) }

func (b *backend) Peek(src device.Addr, words int) (header compute.Header, ok bool) {
	for i := range words {
		header[i] = binary.LittleEndian.Uint64(raw.Slice[byte](src.Plus(8*i), 8))
	}
	return header, true
}

// copyStates keeps a generator's state whole while other handles draw from it.
func copyStates(dst, src []byte) {
	statesMutex.Lock()
	defer statesMutex.Unlock()
	copy(dst, src)
}

func floatKernels(set *kernels.Set, dataType descriptor.DataType) *kernels.Float {
	if dataType == descriptor.Float64 {
		return &set.Float64
	}
	return &set.Float32
}

type operand = kernels.Operand

func operandOf(m compute.Matrix) operand { return operand{Addr: m.Addr, Pitch: m.Pitch()} }
