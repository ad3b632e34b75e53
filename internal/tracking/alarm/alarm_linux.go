//go:build linux && !rnnshim_portable

package alarm

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/rnnshim/rnnshim/internal/host/env"
	"github.com/rnnshim/rnnshim/internal/host/hostfile"
)

// Variable is the environment variable that names the socket.
const Variable = "RNNSHIM_CHECKER"

const (
	// listenerName marks the ancestor that listens, so that a process which is not being
	// checked opens no socket.
	listenerName = "rnnshim"
	maxAncestors = 64
	maxAlarms    = 20
	maxBytes     = 1024
)

// process is what /proc says of one to any user.
type process struct {
	pid, parent   int
	name, started string
}

func describe(pid int) process {
	const parentField, startedField = 1, 19 // after the name
	p, stat := process{pid: pid}, hostfile.Text("/proc/"+strconv.Itoa(pid)+"/stat")
	open, end := strings.IndexByte(stat, '('), strings.LastIndexByte(stat, ')')
	if fields := strings.Fields(stat[end+1:]); open >= 0 && end > open && len(fields) > startedField {
		p.name, p.started = stat[open+1:end], fields[startedField]
		p.parent, _ = strconv.Atoi(fields[parentField])
	}
	return p
}

// socketName has the time of the start, since containers may share sockets and repeat pids.
func (p process) socketName() string { return fmt.Sprintf("rnnshim-check-%d-%s", p.pid, p.started) }

func newSocket() (int, error) {
	return unix.Socket(unix.AF_UNIX, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
}

func address(name string) unix.Sockaddr { return &unix.SockaddrUnix{Name: "@" + name} }

// Raise says why this process is not tracked, if it runs under check. Without the
// variable it looks among its ancestors, since check adopts every orphan.
func Raise(reason string) {
	if name := env.Get(Variable); name != "" {
		send(name, reason)
		return
	}
	for pid, depth := os.Getppid(), 0; pid > 0 && depth < maxAncestors; depth++ {
		ancestor := describe(pid)
		if ancestor.name == listenerName && send(ancestor.socketName(), reason) {
			return
		}
		pid = ancestor.parent
	}
}

func send(name, reason string) bool {
	socket, err := newSocket()
	if err != nil {
		return false
	}
	defer unix.Close(socket)
	program, err := os.Executable()
	if err != nil {
		program = "a process"
	}
	text := fmt.Sprintf("%s (pid %d) was not tracked: %s", filepath.Base(program), os.Getpid(), reason)
	// If the queue is full, the run is known not to be whole already.
	return unix.Sendto(socket, []byte(text), unix.MSG_NOSIGNAL, address(name)) == nil
}

// Listener collects the alarms of this process's descendants.
type Listener struct {
	Name   string // the value for [Variable]
	socket int
}

// Listen starts collecting. It names the process, whatever its file is called.
func Listen() (*Listener, error) {
	socket, err := newSocket()
	if err != nil {
		return nil, err
	}
	l := &Listener{Name: describe(os.Getpid()).socketName(), socket: socket}
	if err := unix.Bind(socket, address(l.Name)); err != nil {
		l.Close()
		return nil, err
	}
	_ = os.WriteFile("/proc/self/comm", []byte(listenerName), 0) // without /proc, only the variable serves
	return l, nil
}

// Heard gives the first few alarms. Anyone can send one, so they may hold any bytes.
func (l *Listener) Heard() (alarms []string) {
	buffer := make([]byte, maxBytes)
	for range maxAlarms {
		n, err := unix.Read(l.socket, buffer)
		if err != nil {
			break
		}
		alarms = append(alarms, string(buffer[:n]))
	}
	return slices.Compact(alarms)
}

// Close stops collecting.
func (l *Listener) Close() { _ = unix.Close(l.socket) }
