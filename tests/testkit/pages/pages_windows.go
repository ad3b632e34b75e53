package pages

import (
	"golang.org/x/sys/windows"

	"github.com/rnnshim/rnnshim/internal/basics/raw"
)

var protections = [...]uint32{None: windows.PAGE_NOACCESS, Read: windows.PAGE_READONLY, ReadWrite: windows.PAGE_READWRITE}

// Map gives new pages of zeros.
func Map(bytes int, access Access) []byte {
	addr, err := windows.VirtualAlloc(0, uintptr(bytes), windows.MEM_RESERVE|windows.MEM_COMMIT, protections[access])
	must(err)
	return raw.Slice[byte](raw.Addr(addr), bytes)
}

// Protect changes the access to a part that starts with a page.
func Protect(part []byte, access Access) {
	must(windows.VirtualProtect(uintptr(raw.Of(part)), uintptr(len(part)), protections[access], new(uint32)))
}

// Unmap gives back all that one Map gave.
func Unmap(mapped []byte) { must(windows.VirtualFree(uintptr(raw.Of(mapped)), 0, windows.MEM_RELEASE)) }
