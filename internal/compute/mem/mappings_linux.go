//go:build linux && !rnnshim_portable

package mem

import (
	"os"

	"golang.org/x/sys/unix"

	"github.com/rnnshim/rnnshim/internal/basics/checked"
	"github.com/rnnshim/rnnshim/internal/basics/raw"
)

// The kernel puts mappings side by side, the Go runtime's among them. So each of ours has a
// margin at both ends:
//
//	| fence | spare | the bytes asked for, in whole pages | spare | fence |
//
// A spare page takes a short overrun, which a GPU's coarse pages would have forgiven too, and
// costs no memory until then. A fence is a page without access, where a long overrun stops.

var (
	pageBytes   = os.Getpagesize()
	marginBytes = 2 * pageBytes
)

const (
	hugePageBytes = 2 << 20
	// Fences keep the kernel from merging mappings, of which a process may by default have
	// 65,530. Any further ones get spare pages in their place.
	maxFenced = 4096
)

// mappings is the memory that an allocator has from the kernel.
type mappings struct{ fenced map[Addr]bool }

func newMappings() mappings { return mappings{fenced: map[Addr]bool{}} }

func (m *mappings) add(bytes int) (Addr, error) {
	body, alignment := checked.RoundUp(bytes, pageBytes), pageBytes
	if body%hugePageBytes == 0 {
		alignment = hugePageBytes // as the kernel would have done without the margins
	}
	mapped := checked.Add(body, 2*marginBytes, alignment-pageBytes)
	if mapped < 0 {
		return 0, unix.ENOMEM
	}
	pages, err := unix.MmapPtr(-1, 0, nil, uintptr(mapped), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err != nil {
		return 0, err
	}
	first := Addr(uintptr(pages))
	addr := first.Plus(marginBytes+alignment-1) &^ Addr(alignment-1)
	low, high := addr.Plus(-marginBytes), addr.Plus(body+marginBytes)
	unmap(first, low)
	unmap(high, first.Plus(mapped))
	if bytes >= hugePageBytes {
		_ = unix.Madvise(raw.Slice[byte](low, int(high-low)), unix.MADV_HUGEPAGE) // only a hint
	}
	if len(m.fenced) < maxFenced {
		m.fenced[addr] = true
		for _, fence := range [...]Addr{low, high.Plus(-pageBytes)} {
			_ = unix.Mprotect(raw.Slice[byte](fence, pageBytes), unix.PROT_NONE) // or else it is a spare page
		}
	}
	return addr, nil
}

func (m *mappings) remove(addr Addr, bytes int) {
	delete(m.fenced, addr)
	unmap(addr.Plus(-marginBytes), addr.Plus(checked.RoundUp(bytes, pageBytes)+marginBytes))
}

// retire gives back a mapping's memory, and keeps its addresses.
func (*mappings) retire(addr Addr, bytes int) bool {
	return unix.Madvise(raw.Slice[byte](addr, bytes), unix.MADV_DONTNEED) == nil
}

func mostRetiredBytes() int {
	const most = 16 << 30
	// Under ulimit -v, what is retired is taken from the program's own malloc.
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_AS, &limit) != nil {
		return most
	}
	return int(min(most, limit.Cur/16))
}

func unmap(from, to Addr) {
	if from < to {
		// It fails only in a process that has run out of mappings, and the pages then stay.
		_, _, _ = unix.Syscall(unix.SYS_MUNMAP, uintptr(from), uintptr(to-from), 0)
	}
}
