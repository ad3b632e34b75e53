//go:build unix

package pages

import "golang.org/x/sys/unix"

var protections = [...]int{None: unix.PROT_NONE, Read: unix.PROT_READ, ReadWrite: unix.PROT_READ | unix.PROT_WRITE}

// Map gives new pages of zeros.
func Map(bytes int, access Access) []byte {
	mapped, err := unix.Mmap(-1, 0, bytes, protections[access], unix.MAP_PRIVATE|unix.MAP_ANON)
	must(err)
	return mapped
}

// Protect changes the access to a part that starts with a page.
func Protect(part []byte, access Access) { must(unix.Mprotect(part, protections[access])) }

// Unmap gives back all that one Map gave.
func Unmap(mapped []byte) { must(unix.Munmap(mapped)) }
