//go:build linux && !rnnshim_portable

package check

import (
	"bytes"
	"debug/elf"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rnnshim/rnnshim/internal/tracking/findings"
)

// noteStaticRuntimes keeps a run from being clean if one of its modules, or a library of theirs,
// has a CUDA runtime of its own, to which no preloaded library can see the calls.
func noteStaticRuntimes(builder *findings.Builder, modules []string) {
	slices.Sort(modules)
	for _, path := range withOwnLibraries(modules) {
		if name := filepath.Base(path); !strings.HasPrefix(name, "libcudart") && hasStaticRuntime(path) {
			builder.Unchecked("%s has the CUDA runtime linked statically, so its memory, streams and events were not seen: "+
				"link it with nvcc -cudart shared, or with -lcudart in place of -lcudart_static", name)
		}
	}
}

func hasStaticRuntime(path string) bool {
	file, err := elf.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	isProgram := file.Type == elf.ET_EXEC || slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP })
	dynamic, _ := file.DynamicSymbols()
	if i := slices.IndexFunc(dynamic, isAllocator); i >= 0 {
		// What a library imports or exports goes to the preloaded one. A program's own comes first.
		return isProgram && dynamic[i].Section != elf.SHN_UNDEF
	}
	all, _ := file.Symbols()
	if slices.ContainsFunc(all, func(s elf.Symbol) bool { return isAllocator(s) && s.Section != elf.SHN_UNDEF }) {
		return true
	}
	constants := file.Section(".rodata")
	return constants != nil && contains(constants.Open(), runtimeMessage) && contains(constants.Open(), runtimeImport)
}

func isAllocator(s elf.Symbol) bool { return s.Name == "cudaMalloc" }

// NVIDIA's runtime has both of these strings, which outlast stripping. A program may
// well quote the first.
const (
	runtimeMessage = "CUDA driver version is insufficient for CUDA runtime version"
	runtimeImport  = "cuGetExportTable"
)

// searchPiece is how much is read at once, since a framework's constants can take a gigabyte.
const searchPiece = 1 << 16

func contains(r io.Reader, text string) bool {
	buffer := make([]byte, searchPiece)
	for kept := 0; ; {
		n, err := io.ReadFull(r, buffer[kept:])
		if found := bytes.Contains(buffer[:kept+n], []byte(text)); found || err != nil {
			return found
		}
		kept = copy(buffer, buffer[len(buffer)-len(text):])
	}
}
