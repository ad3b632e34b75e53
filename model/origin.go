package model

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/rnnshim/rnnshim/internal/files/arrayfile"
)

var errOutside = errors.New("it is outside the model's folder")

// origin is a model's file, and the files beside it that it refers to.
type origin struct {
	*io.SectionReader
	path string // empty for bytes in memory

	mutex    sync.Mutex
	closed   bool
	files    []*os.File
	paths    []string // of all that were read
	siblings map[string]*io.SectionReader
}

func openOrigin(path string) (o *origin, err error) {
	o = &origin{path: path, siblings: map[string]*io.SectionReader{}}
	o.SectionReader, err = o.open(path)
	return o, err
}

func (o *origin) open(path string) (*io.SectionReader, error) {
	// Stat comes first, since opening a pipe can wait for ever.
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	o.files, o.paths = append(o.files, file), append(o.paths, path)
	return io.NewSectionReader(file, 0, info.Size()), nil
}

// sibling opens a file that the model names, once, and keeps it open as long as the model's own.
func (o *origin) sibling(name string) (_ *io.SectionReader, err error) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	switch {
	case o.path == "":
		return nil, fmt.Errorf("it refers to the file %s, so it must be loaded from a path", name)
	case o.closed:
		return nil, os.ErrClosed
	}
	path, err := o.locate(name)
	if err == nil && o.siblings[path] == nil {
		o.siblings[path], err = o.open(path)
	}
	return o.siblings[path], arrayfile.Blame(name, err)
}

// locate keeps a name within the model's folder. If the model is itself a link, the folder that it
// leads to counts too, since that is how Hugging Face's cache holds a model's files.
func (o *origin) locate(name string) (string, error) {
	if !filepath.IsLocal(name) {
		return "", errOutside
	}
	folder, _ := filepath.Split(o.path)
	path, err := realPath(folder + name)
	if err != nil {
		return "", err
	}
	realFolder, badFolder := realPath(folder + ".")
	realModel, badModel := realPath(o.path)
	for _, home := range []string{realFolder, filepath.Dir(realModel)} {
		if within, err := filepath.Rel(home, path); errors.Join(err, badFolder, badModel) == nil && filepath.IsLocal(within) {
			return path, nil
		}
	}
	return "", errOutside
}

func realPath(path string) (string, error) {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", err
	}
	if path, err = filepath.Abs(path); err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path) // the working directory may have links too
}

func (o *origin) close() {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	for _, file := range o.files {
		_ = file.Close() // nothing was written
	}
	o.closed, o.files = true, nil
}

func (o *origin) pathsRead() []string {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	var distinct []string
	seen := map[string]bool{}
	for _, path := range o.paths {
		if resolved, _ := realPath(path); !seen[resolved] {
			distinct, seen[resolved] = append(distinct, path), true
		}
	}
	return distinct
}

func (o *origin) isClosed() bool {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return o.closed
}
