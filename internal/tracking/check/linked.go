//go:build linux && !rnnshim_portable

package check

import (
	"debug/elf"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// NVIDIA's libraries have runtimes of their own too, but allocate only for themselves.
var nvidiaPrefixes = []string{
	"libcublas", "libcudart", "libcudnn", "libcufft", "libcufile", "libcupti", "libcurand", "libcusolver", "libcusparse",
	"libcutensor", "libcuda.", "libnccl", "libnpp", "libnv",
}

// withOwnLibraries adds the libraries that some modules are linked to, directly or not. It
// leaves out NVIDIA's, and those that only the system's directories have.
func withOwnLibraries(modules []string) (all []string) {
	for len(modules) > 0 {
		path := modules[0]
		if modules = modules[1:]; !slices.Contains(all, path) {
			all, modules = append(all, path), append(modules, ownLibraries(path)...)
		}
	}
	return all
}

func ownLibraries(module string) (paths []string) {
	file, err := elf.Open(module)
	if err != nil {
		return nil
	}
	defer file.Close()
	dirs := searchPath(file, filepath.Dir(module))
	needed, _ := file.ImportedLibraries()
	for _, name := range needed {
		isNVIDIAs := slices.ContainsFunc(nvidiaPrefixes, func(prefix string) bool { return strings.HasPrefix(filepath.Base(name), prefix) })
		if path := findLibrary(name, dirs); path != "" && !isNVIDIAs {
			paths = append(paths, realPath(path))
		}
	}
	return paths
}

// searchPath gives the directories in the loader's order.
func searchPath(file *elf.File, origin string) []string {
	before, _ := file.DynString(elf.DT_RPATH)
	after, _ := file.DynString(elf.DT_RUNPATH)
	list := strings.Join(slices.Concat(before, []string{os.Getenv("LD_LIBRARY_PATH")}, after), ":")
	list = strings.NewReplacer("$ORIGIN", origin, "${ORIGIN}", origin).Replace(list)
	return strings.FieldsFunc(list, func(c rune) bool { return c == ':' })
}

func findLibrary(name string, dirs []string) string {
	if strings.Contains(name, "/") {
		return name
	}
	for _, dir := range dirs {
		path := filepath.Join(dir, name)
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			return path
		}
	}
	return ""
}
