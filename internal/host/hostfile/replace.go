package hostfile

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Destination follows symbolic links, dangling ones too, as opening path would.
func Destination(path string) string {
	const mostLinks = 40
	for range mostLinks {
		folder, name := filepath.Split(path)
		if resolved, err := filepath.EvalSymlinks(cmp.Or(folder, ".")); err == nil {
			folder = resolved + "/"
		}
		target, err := os.Readlink(folder + name)
		switch {
		case err != nil:
			return folder + name
		case filepath.IsAbs(target):
			path = target
		default:
			path = folder + target
		}
	}
	return path
}

// Replace puts so many bytes at path, whole or not at all. They are written to a hidden file beside
// it, which takes its place once approve has seen it. Links are followed and permissions kept.
func Replace(path string, bytes int, write func(io.Writer) error, approve func(hidden string) error) error {
	old, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return err
	case old.IsDir():
		return syscall.EISDIR
	case !old.Mode().IsRegular():
		return errors.New("it is not a regular file")
	case old.Mode().Perm()&0o222 == 0:
		return fs.ErrPermission
	}
	if err := CheckSize(int64(bytes)); err != nil {
		return err
	}
	path = Destination(path)
	hidden := filepath.Join(filepath.Dir(path), ".rnnshim-"+rand.Text())
	file, err := Open(hidden, os.O_WRONLY|os.O_CREATE|os.O_EXCL)
	if err != nil {
		return err
	}
	defer os.Remove(hidden) // unless it has been renamed
	if old != nil {
		_ = os.Chmod(hidden, old.Mode().Perm()) // some file systems have no permissions
	}
	err = func() (err error) {
		defer func() { err = cmp.Or(err, file.Close()) }() // also after a fault in the caller's memory
		return cmp.Or(write(file), file.Sync())
	}()
	if err == nil {
		err = approve(hidden)
	}
	if err != nil {
		return err
	}
	return os.Rename(hidden, path)
}
