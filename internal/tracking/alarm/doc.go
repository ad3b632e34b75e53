// Package alarm lets a process that keeps no ledger say so to the rnnshim check above it.
//
// An alarm is one datagram of text to an abstract Unix socket, which needs no file
// and no permission. capi/interposer sends them too.
package alarm
