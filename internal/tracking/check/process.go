//go:build linux && !rnnshim_portable

package check

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// The exit codes of a shell.
const (
	exitCannotRun  = 126
	exitNotFound   = 127
	exitSignalBase = 128
)

var forwarded = []os.Signal{unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGUSR1, unix.SIGUSR2, unix.SIGALRM, unix.SIGABRT}

func findProgram(name string) (path string, code int, err error) {
	path, err = exec.LookPath(name)
	switch {
	case err == nil, errors.Is(err, exec.ErrDot):
		return path, 0, nil
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, fs.ErrNotExist):
		return "", exitNotFound, err
	}
	return "", exitCannotRun, err
}

// override gives the environment with some of its variables replaced.
func override(environment, changes []string) []string {
	for _, change := range changes {
		name, _, _ := strings.Cut(change, "=")
		environment = slices.DeleteFunc(environment, func(pair string) bool { return strings.HasPrefix(pair, name+"=") })
		environment = append(environment, change)
	}
	return environment
}

// family is the program and those of its descendants that it left behind.
type family struct {
	first     int
	ends      map[int]unix.WaitStatus // by pid
	survivors bool
}

// supervise runs a program to its end, and then waits a while for the processes
// that it left behind.
func supervise(path string, command, environment []string, wait time.Duration) (*family, error) {
	// Orphans then become children of this process, and can be waited for. Where
	// that is refused, only the wait is lost.
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)

	signals, childEnded := make(chan os.Signal, len(forwarded)), make(chan os.Signal, 1)
	for _, s := range forwarded {
		// An ignored signal, as under nohup, must stay ignored in the program.
		if !signal.Ignored(s) {
			signal.Notify(signals, s)
		}
	}
	defer signal.Stop(signals)
	signal.Notify(childEnded, unix.SIGCHLD)
	defer signal.Stop(childEnded)

	// Pdeathsig passes on SIGKILL. It fires when the starting thread ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	group := startWitness()
	defer group.dismiss()
	pid, err := syscall.ForkExec(path, command, &syscall.ProcAttr{
		Env:   environment,
		Files: []uintptr{0, 1, 2},
		Sys:   &syscall.SysProcAttr{Pdeathsig: unix.SIGKILL},
	})
	if err != nil {
		return nil, err
	}

	f := &family{first: pid, ends: map[int]unix.WaitStatus{}}
	var timeout <-chan time.Time // set once the program has ended
	for f.reap(); f.survivors; f.reap() {
		if _, ended := f.ends[pid]; ended && timeout == nil {
			timeout = time.After(wait)
		}
		select {
		case <-childEnded:
		case <-timeout:
			return f, nil
		case s := <-signals:
			if timeout != nil {
				return f, nil
			}
			// Many programs take a second signal as "stop at once".
			if s := s.(syscall.Signal); !group.saw(s) || !inThisGroup(pid) {
				_ = unix.Kill(pid, s) // the pid is ours until it is reaped
			}
		}
	}
	return f, nil
}

func (f *family) reap() {
	for {
		var end unix.WaitStatus
		pid, err := unix.Wait4(-1, &end, unix.WNOHANG, nil)
		switch {
		case errors.Is(err, unix.EINTR):
		case pid <= 0:
			f.survivors = err == nil
			return
		default:
			if _, known := f.ends[pid]; !known || pid != f.first {
				f.ends[pid] = end
			}
		}
	}
}

func (f *family) running(pid int) bool {
	_, ended := f.ends[pid]
	return f.survivors && !ended && pid > 0 && !errors.Is(unix.Kill(pid, 0), unix.ESRCH)
}

func inThisGroup(pid int) bool {
	group, err := unix.Getpgid(pid)
	return err == nil && group == unix.Getpgrp()
}
