//go:build linux && !rnnshim_portable

package ledger

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/rnnshim/rnnshim/internal/objects/object"
)

func create(t *testing.T) *Writer {
	t.Helper()
	w, err := Create(t.TempDir())
	require.NoError(t, err)
	return w
}

func read(t *testing.T, w *Writer) *Ledger {
	t.Helper()
	l, err := Read(w.records.path)
	require.NoError(t, err)
	return l
}

func here(call string) *Site {
	pcs := make([]uintptr, 8)
	return &Site{Call: call, PCs: pcs[:runtime.Callers(2, pcs)]}
}

func tensor(serial int) object.ID { return object.NewID(object.Tensor, uint64(serial)) }

func TestRecordsFillTheirSizeWithoutPadding(t *testing.T) {
	check := func(layout any, size uintptr) {
		assert.EqualValues(t, recordSize, size, "%T", layout)
		assert.Equal(t, recordSize, binary.Size(layout), "%T", layout)
	}
	check(headerRecord{}, unsafe.Sizeof(headerRecord{}))
	check(textRecord{}, unsafe.Sizeof(textRecord{}))
	check(moduleRecord{}, unsafe.Sizeof(moduleRecord{}))
	check(frameRecord{}, unsafe.Sizeof(frameRecord{}))
	check(stackRecord{}, unsafe.Sizeof(stackRecord{}))
	check(objectRecord{}, unsafe.Sizeof(objectRecord{}))
	check(misuseRecord{}, unsafe.Sizeof(misuseRecord{}))
}

func TestFileHoldsObjectsAndMisuse(t *testing.T) {
	w := create(t)
	label := strings.Repeat("a long label, é ", 20)
	block := object.NewID(object.Memory, 1)
	w.Owned(w.Created(block, 4096, label, here("alloc")), tensor(7))
	gone := w.Created(tensor(1), 0, "", here("create"))
	w.Transferred(gone, here("get"))
	w.Destroyed(gone, here("destroy"))
	for i := range 3 {
		w.Misused(UseAfterDestroy, object.Tensor, tensor(1), fmt.Sprint("message ", i), here("set"))
	}

	l := read(t, w)
	assert.Equal(t, os.Getpid(), l.PID)
	require.Len(t, l.Live, 1)
	assert.Equal(t, Object{ID: block, Kind: object.Memory, Owner: tensor(7), Bytes: 4096, Label: label, History: l.Live[0].History}, l.Live[0])
	require.Len(t, l.Misuses, 1)
	m := l.Misuses[0]
	assert.Equal(t, uint64(3), m.Count)
	assert.Equal(t, "message 0", m.Message)
	for want, ref := range map[string]Ref{"set": m.Call, "create": m.History.Created, "get": m.History.Transferred, "destroy": m.History.Destroyed} {
		call, frames := l.Stack(ref)
		assert.Equal(t, want, call)
		assert.Contains(t, frames[0].Function, t.Name())
	}
}

func TestAMillionCyclesHoldMemoryFlat(t *testing.T) {
	w, site := create(t), here("create")
	cycle := func(from, to int) (records Ref, heap uint64) {
		for i := from; i < to; i++ {
			w.Destroyed(w.Created(tensor(i), 0, fmt.Sprint("block ", i), site), site)
		}
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return w.records.used, stats.HeapAlloc
	}
	records, heap := cycle(1, 4*Remembered)
	recordsAfter, heapAfter := cycle(4*Remembered, 1_000_000)
	assert.Equal(t, records, recordsAfter)
	assert.Less(t, heapAfter, heap+1<<20)

	w.Misused(DoubleDestroy, object.Tensor, tensor(1), "forgotten", site)
	w.Misused(DoubleDestroy, object.Tensor, tensor(1_000_000-Remembered), "remembered", site)
	l := read(t, w)
	assert.Empty(t, l.Live)
	require.Len(t, l.Misuses, 2)
	assert.Zero(t, l.Misuses[0].History)
	assert.NotZero(t, l.Misuses[1].History.Destroyed)
}

func TestALedgerThatCannotGrowCountsWhatItDrops(t *testing.T) {
	w, site := create(t), here("create")
	var old unix.Rlimit
	require.NoError(t, unix.Getrlimit(unix.RLIMIT_FSIZE, &old))
	require.NoError(t, unix.Setrlimit(unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: chunkSize, Max: old.Max}))
	for i := range 2 * chunkRecords {
		w.Created(tensor(i+1), 0, "", site)
	}
	w.Misused(NotOwner, object.Tensor, tensor(1), "no room", here("other"))
	require.NoError(t, unix.Setrlimit(unix.RLIMIT_FSIZE, &old))

	l := read(t, w)
	assert.NotEmpty(t, l.Live)
	assert.Equal(t, 2*chunkRecords+1, len(l.Live)+int(l.Dropped))
}

func TestAFaultInTheMappingEndsOnlyTheLedger(t *testing.T) {
	w := create(t)
	require.NoError(t, os.Truncate(w.records.path, 0))
	assert.Zero(t, w.Created(tensor(1), 0, "", here("create")))
	_, err := w.Snapshot()
	require.Error(t, err)
	_, err = Read(w.records.path)
	require.ErrorContains(t, err, "no header")
}

func TestAForkedChildWritesNothing(t *testing.T) {
	w, site := create(t), here("create")
	ref := w.Created(tensor(1), 0, "", site)
	// The child has one thread, so it must not reach the scheduler.
	runtime.GC()
	runtime.Gosched()
	pid, _, errno := syscall.RawSyscall(syscall.SYS_CLONE, uintptr(syscall.SIGCHLD), 0, 0)
	if errno == 0 && pid == 0 {
		w.Destroyed(ref, site)
		_, _, _ = syscall.RawSyscall(syscall.SYS_EXIT_GROUP, 0, 0, 0)
	}
	require.Zero(t, errno)
	var end unix.WaitStatus
	_, err := unix.Wait4(int(pid), &end, 0, nil)
	require.NoError(t, err)
	assert.Zero(t, end)
	assert.Len(t, read(t, w).Live, 1)
}

func TestNativeFramesNameTheirModule(t *testing.T) {
	w, site := create(t), here("create")
	site.Native, site.PCs = true, append(site.PCs[:1], 0x10)
	w.Created(tensor(1), 0, "", site)
	l := read(t, w)
	_, frames := l.Stack(l.Live[0].History.Created)
	program, err := os.Executable()
	require.NoError(t, err)
	require.Len(t, frames, 2)
	assert.Equal(t, Stat(program), frames[0].Module)
	assert.Equal(t, Frame{Offset: 0x10}, frames[1])
}

func TestDamageIsSurvived(t *testing.T) {
	w := create(t)
	w.Created(tensor(1), 1, strings.Repeat("x", 200), here("create"))
	w.Misused(NotOwner, object.Tensor, tensor(1), "message", here("destroy"))
	sound := read(t, w).records[:w.records.used]
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		records := slices.Clone(sound)
		for range 8 {
			words := view[[16]uint32](&records[1+random.IntN(len(records)-1)])
			words[random.IntN(8)] = random.Uint32() >> random.IntN(32)
		}
		l, err := decode(records)
		require.NoError(t, err)
		for ref := range Ref(len(records) + 1) {
			_, frames := l.Stack(ref)
			require.Less(t, len(frames), len(records))
		}
	}
}

func TestAnotherVersionIsRefused(t *testing.T) {
	w := create(t)
	w.header().version++
	_, err := Read(w.records.path)
	require.ErrorContains(t, err, "version 2, want 1")
}
