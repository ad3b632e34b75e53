//go:build cuda

package cuda

import (
	"math"
	"testing"

	"github.com/NVIDIA/go-nvml/pkg/nvml"
	"github.com/NVIDIA/go-nvml/pkg/nvml/mock/dgxh100"
	"github.com/NVIDIA/go-nvml/pkg/nvml/mock/server"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/verify/problem"
	"github.com/rnnshim/rnnshim/leakcheck"
	"github.com/rnnshim/rnnshim/rnn"
	"github.com/rnnshim/rnnshim/status"
	"github.com/rnnshim/rnnshim/tests/gpu/control"
	"github.com/rnnshim/rnnshim/tests/testkit"
)

// foreign gives memory that the manager does not know, as cudaMalloc does.
func foreign(t *testing.T, bytes int) device.Buffer {
	t.Helper()
	a := &allocator{gpu: testkit.Must(openGPU(0))}
	addr := testkit.Must(a.Allocate(bytes))
	t.Cleanup(func() { a.Free(addr, bytes) })
	return device.BufferAt(addr, bytes)
}

func TestOperandsMayBeForeignButNotTheHosts(t *testing.T) {
	instance := load(t, open(t, 0, defaultTuning), network(rnn.GRU, 4, 3))
	m, x := testkit.Must(Memory(0)), instance.Buffers[problem.X]
	want := testkit.Must(instance.Pass())

	instance.Buffers[problem.X] = foreign(t, x.Bytes())
	require.NoError(t, m.Copy(instance.Buffers[problem.X], x, x.Bytes()))
	require.NoError(t, instance.Spoil(problem.X, problem.Y))
	assert.Equal(t, want, testkit.Must(instance.Pass()))

	instance.Buffers[problem.X] = testkit.Bytes(x.Bytes())
	testkit.Refused(t, instance.Run(problem.Forward), status.BadParameter, "which the GPU cannot reach")
}

func TestOfTheHostsMemoryOnlyThePinnedIsReached(t *testing.T) {
	needGPU(t)
	a, pageable := &allocator{gpu: testkit.Must(openGPU(0))}, testkit.Bytes(64)
	defer pageable.KeepAlive()
	assert.True(t, testkit.Must(a.Reaches(control.SetDevice(t, 0).Pinned(64))))
	assert.False(t, testkit.Must(a.Reaches(pageable.Addr())))
}

func TestBoundsAndLeaks(t *testing.T) {
	needGPU(t)
	defer leakcheck.Track()()
	m, before := testkit.Must(Memory(0)), leakcheck.Mark()
	block := testkit.Must(m.Allocate(1000, "on the GPU"))
	require.Len(t, before.Since().Findings, 1)
	assert.EqualValues(t, 1000, before.Since().Findings[0].Bytes)
	testkit.Refused(t, m.Fill(device.BufferAt(block.Addr(), device.Unsized), 0, 1001), status.BufferOverrun, "on the GPU")
	require.NoError(t, m.Free(block))
	testkit.Refused(t, m.Fill(block, 0, 1), status.UseAfterDestroy, "on the GPU")
	assert.Empty(t, before.Since().Findings)
}

func TestAPooledBlockIsReusedOnlyAfterAWait(t *testing.T) {
	control.Need(t)
	m := testkit.Must(Memory(0))
	first := testkit.Must(m.Allocate(12345, "pooled"))
	require.NoError(t, m.Free(first))
	before := control.Calls("cuCtxSynchronize")
	second := testkit.Must(m.Allocate(12345, "pooled"))
	assert.Equal(t, first, second)
	assert.Equal(t, before+1, control.Calls("cuCtxSynchronize"))
	require.NoError(t, m.Free(second))
}

// The stand-in runtimes rely on this to keep their copies in order with the work of every stream.
func TestCopiesAndFillsWaitBeforeAndAfter(t *testing.T) {
	control.Need(t)
	m, block, host := testkit.Must(Memory(0)), foreign(t, 8), testkit.Bytes(8)
	for call, operation := range map[string]func() error{
		"cuMemcpy":      func() error { return m.Copy(host, block, 8) },
		"cuMemsetD8_v2": func() error { return m.Fill(block, 1, 8) },
	} {
		for failingWait := 1; failingWait <= 2; failingWait++ {
			before, came := control.Calls(call), control.Fail("cuCtxSynchronize", failingWait, control.Unknown)
			require.ErrorIs(t, operation(), status.DeviceError)
			require.True(t, came())
			assert.Equal(t, failingWait-1, control.Calls(call)-before, call)
		}
	}
}

func TestOutOfMemoryDescribesTheGPU(t *testing.T) {
	needGPU(t)
	m := testkit.Must(Memory(0))
	_, err := m.Allocate(1<<45, "too much")
	testkit.Refused(t, err, status.OutOfMemory, "cuMemAlloc failed with CUDA_ERROR_OUT_OF_MEMORY")
	assert.Regexp(t, `: total \d+ MiB, free \d+ MiB, this process `, err.Error())
	assert.ErrorContains(t, err, m.Stats().Hardware.Name)
}

func TestHardwareFollowsAllocations(t *testing.T) {
	control.Need(t)
	const bytes = 3<<20 + 1
	for ordinal, want := range []struct {
		name         string
		total, grown int
	}{
		{"Stand-in GPU", 2 << 30, bytes},
		{"Small stand-in GPU", 64 << 20, 0}, // NVML does not know these two
		{"Stand-in GPU 7.5", 2 << 30, 0},
		{"Stand-in GPU 9.0 MIG", 1 << 30, bytes},
	} {
		handle, m := open(t, ordinal, defaultTuning).Handle, testkit.Must(Memory(ordinal))
		before := testkit.Must(handle.Info()).Hardware
		block := testkit.Must(m.Allocate(bytes, "watched"))
		assert.Equal(t, device.Hardware{Name: want.name, Total: want.total, Free: before.Free - bytes, Process: before.Process + want.grown}, m.Stats().Hardware)
		require.NoError(t, m.Free(block))
	}
}

func TestNVML(t *testing.T) {
	const pid = 42
	library := dgxh100.New()
	card := library.Devices[5].(*server.Device)
	card.MemoryInfo.Free = 7 << 30
	for _, c := range []struct {
		processes []nvml.ProcessInfo
		result    nvml.Return
		want      int
	}{
		{[]nvml.ProcessInfo{{Pid: 7, UsedGpuMemory: 1}, {Pid: pid, UsedGpuMemory: 5 << 30}}, nvml.SUCCESS, 5 << 30},
		{[]nvml.ProcessInfo{{Pid: 7, UsedGpuMemory: 1}}, nvml.SUCCESS, device.Unknown},
		{[]nvml.ProcessInfo{{Pid: pid, UsedGpuMemory: math.MaxUint64}}, nvml.SUCCESS, device.Unknown},
		{nil, nvml.ERROR_NO_PERMISSION, device.Unknown},
	} {
		card.GetComputeRunningProcessesFunc = func() ([]nvml.ProcessInfo, nvml.Return) { return c.processes, c.result }
		got, found := askNVML(library, card.UUID, pid)
		require.True(t, found)
		assert.Equal(t, device.Hardware{Name: "NVIDIA H100 80GB HBM3", Total: 80 << 30, Free: 7 << 30, Process: c.want}, got)
	}

	_, found := askNVML(library, "GPU-of-another-machine", pid)
	assert.False(t, found)
	_, found = askNVML(nil, card.UUID, pid)
	assert.False(t, found)
	card.GetMemoryInfoFunc = func() (nvml.Memory, nvml.Return) { return nvml.Memory{}, nvml.ERROR_GPU_IS_LOST }
	_, found = askNVML(library, card.UUID, pid)
	assert.False(t, found)
}
