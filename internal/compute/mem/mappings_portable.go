//go:build !linux || rnnshim_portable

package mem

import (
	"fmt"

	"github.com/rnnshim/rnnshim/internal/basics/checked"
	"github.com/rnnshim/rnnshim/internal/basics/raw"
	"github.com/rnnshim/rnnshim/internal/host/ram"
)

// A margin at each end takes a short overrun. Nothing stops a long one.
const marginBytes = 4 << 10

// mappings is the memory that an allocator has from the Go heap. The collector moves
// nothing there, and frees a slice only once it has left the map.
type mappings struct {
	slices map[Addr][]byte
	bytes  int
}

func newMappings() mappings { return mappings{slices: map[Addr][]byte{}} }

func (m *mappings) add(bytes int) (Addr, error) {
	padded := checked.Add(bytes, 3*marginBytes) // one is for alignment
	// Running out of heap would end the process.
	if total := checked.Add(m.bytes, padded); padded < 0 || total < 0 || total > ram.Installed() {
		return 0, fmt.Errorf("the machine has %d bytes of memory", ram.Installed())
	}
	slice := make([]byte, padded)
	addr := raw.Of(slice).Plus(2*marginBytes-1) &^ (marginBytes - 1)
	m.slices[addr] = slice
	m.bytes += padded
	return addr, nil
}

func (m *mappings) remove(addr Addr, _ int) {
	m.bytes -= len(m.slices[addr])
	delete(m.slices, addr)
}

// retire can keep the addresses only with their memory, so few bytes may be retired.
func (*mappings) retire(Addr, int) bool { return true }

func mostRetiredBytes() int { return 256 << 20 }
