// Package hostfile uses files on the host program's terms. An os.File would close a
// descriptor of the host's when collected, and ends the process if standard error is a broken
// pipe, even a process that ignores SIGPIPE.
package hostfile
