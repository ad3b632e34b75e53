package main

import (
	"crypto/rand"
	"os"
	"os/signal"
	"path/filepath"
	"sync"
	"syscall"
)

// temporaries are the hidden files in which outputs grow. They are removed even if a
// signal ends the process.
type temporaries struct {
	// The lock is held while files are made or renamed, and for good after a signal.
	sync.Mutex
	paths           []string
	signals, broken chan os.Signal
	done            chan struct{}
}

// create makes a hidden file in a folder.
func (t *temporaries) create(folder string) (*os.File, error) {
	if t.signals == nil {
		t.catchSignals()
	}
	t.Lock()
	defer t.Unlock()
	file, err := os.OpenFile(filepath.Join(folder, ".rnnshim-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err == nil {
		t.paths = append(t.paths, file.Name())
	}
	return file, err
}

func (t *temporaries) catchSignals() {
	t.signals, t.broken, t.done = make(chan os.Signal, 1), make(chan os.Signal, 1), make(chan struct{})
	for _, s := range []os.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM} {
		if !signal.Ignored(s) {
			signal.Notify(t.signals, s)
		}
	}
	signal.Notify(t.broken, syscall.SIGPIPE) // which makes a closed standard output an error
	go func() {
		s, caught := <-t.signals
		if !caught {
			close(t.done)
			return
		}
		t.Lock()
		t.removeFiles()
		dieOf(s.(syscall.Signal))
	}()
}

func (t *temporaries) removeFiles() {
	for _, path := range t.paths {
		_ = os.Remove(path) // it may have been renamed
	}
}

// close removes the files that are left. It does not return if a signal has come.
func (t *temporaries) close() {
	if t.signals == nil {
		return
	}
	t.removeFiles()
	signal.Stop(t.broken)
	signal.Stop(t.signals)
	close(t.signals)
	<-t.done
}
