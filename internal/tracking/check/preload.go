//go:build linux && !rnnshim_portable

package check

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// The libraries that stand in for a vendor's, as paths for [Options.Preload]. Of a library's
// releases the usual one comes first, since that answers a look-up with no version.
var (
	Faces    = []string{"compat/libMIOpen.so.1", "compat/libcudnn.so.9", "compat/libcudnn.so.8", "compat/libcudnn.so.7"}
	Runtimes = []string{
		"hostrt/libamdhip64.so.6", "hostrt/libcudart.so.12", "hostrt/libcudart.so.13",
		"hostrt/libcudart.so.11.0", "hostrt/libcudart.so.10.2", "hostrt/libcudart.so.10.1",
	}
)

// MathLibraries work on the memory of the [Runtimes], so they are preloaded only with those.
var MathLibraries = []string{
	"hostrt/libcurand.so.10",
	"hostrt/libcublas.so.12", "hostrt/libcublas.so.13", "hostrt/libcublas.so.11", "hostrt/libcublas.so.10",
}

const howToGet = "go install builds no libraries: run make install in rnnshim's source, or unpack its archive, " +
	"and use the bin/rnnshim of that tree"

// libraryDir gives lib/rnnshim of the tree that this program is in.
func libraryDir() (string, error) {
	program, err := os.Executable()
	return filepath.Join(program, "../../lib/rnnshim"), err
}

// preloading is how to load libraries into a program ahead of its own. That wins
// over any run path, and also answers a dlopen of their sonames.
type preloading struct {
	home        string // where they were looked for
	paths, dirs []string
	notes       []string
}

// planPreloading finds the libraries. It may make a link in scratchDir.
func planPreloading(libraries []string, scratchDir string) (p preloading, err error) {
	if len(libraries) == 0 {
		return p, nil
	}
	home, err := libraryDir()
	if err != nil {
		return p, err
	}
	p.home = home
	dir := home
	// The loader splits a path at these, and has no way to quote them.
	if strings.ContainsAny(home, " :;") {
		dir = filepath.Join(scratchDir, "lib")
		if err := os.Symlink(home, dir); err != nil {
			return p, err
		}
	}
	var missing []string
	for _, library := range libraries {
		path := filepath.Join(dir, library)
		if _, err := os.Stat(path); err != nil {
			missing = append(missing, filepath.Base(library))
			continue
		}
		p.paths = append(p.paths, path)
		if last := len(p.dirs) - 1; last < 0 || p.dirs[last] != filepath.Dir(path) {
			p.dirs = append(p.dirs, filepath.Dir(path))
		}
	}
	if missing != nil {
		p.notes = []string{fmt.Sprintf("not preloaded, since they are not under %s: %s; %s", home, strings.Join(missing, ", "), howToGet)}
	}
	return p, nil
}

// environment gives the variables to change.
func (p preloading) environment() []string {
	if p.paths == nil {
		return nil
	}
	return []string{
		// The user's come first: a sanitizer or an allocator may be among them.
		pathList("LD_PRELOAD", os.Getenv("LD_PRELOAD"), strings.Join(p.paths, ":")),
		// This serves a dlopen of the unversioned names.
		pathList("LD_LIBRARY_PATH", strings.Join(p.dirs, ":"), os.Getenv("LD_LIBRARY_PATH")),
		asanOptions(),
	}
}

// AddressSanitizer insists on being first, lest a library hide its malloc. These have none.
func asanOptions() string {
	return pathList("ASAN_OPTIONS", os.Getenv("ASAN_OPTIONS"), "verify_asan_link_order=0")
}

// pathList joins two lists. It makes no empty entry, which would mean the working directory.
func pathList(name, first, second string) string {
	if first != "" && second != "" {
		first += ":"
	}
	return name + "=" + first + second
}
