//go:build linux && !rnnshim_portable

package check

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/rnnshim/rnnshim/internal/tracking/findings"
	"github.com/rnnshim/rnnshim/internal/tracking/ledger"
)

// These are shared with capi/interposer.
const (
	interposer = "librnnshim-interposer.so"
	// The interposer leaves empty files beside the ledgers, named after a library.
	markLoaded, markCalled = ".loaded", ".called"
)

const unseenStyles = "calls that go through dlopen and dlsym, RTLD_DEEPBIND or static linking cannot be seen"

// vendorEnvironment puts the interposer in front of the vendors' libraries, even
// of one that the user preloads.
func vendorEnvironment(dir string) (variables, notes []string, err error) {
	p, err := planPreloading([]string{interposer}, dir)
	if err != nil {
		return nil, nil, err
	}
	if p.paths == nil {
		return nil, nil, fmt.Errorf("--vendor needs the interposer, and %s has no %s; %s", p.home, interposer, howToGet)
	}
	return []string{ledger.VendorDirVariable + "=" + dir, pathList("LD_PRELOAD", p.paths[0], os.Getenv("LD_PRELOAD")), asanOptions()}, nil, nil
}

// noteUnseen keeps a run from being clean if its calls may have gone round the
// interposer.
func noteUnseen(builder *findings.Builder, dir, program string, ledgers int) {
	if ledgers == 0 {
		builder.Unchecked("%s made no call to cuDNN, MIOpen, CUDA or HIP that was seen, nor did any child that kept LD_PRELOAD and %s; %s",
			program, ledger.VendorDirVariable, unseenStyles)
		return
	}
	marks, _ := os.ReadDir(dir) // the caller has just listed it
	for _, mark := range marks {
		library, loaded := strings.CutSuffix(mark.Name(), markLoaded)
		if _, err := os.Stat(filepath.Join(dir, library+markCalled)); loaded && err != nil {
			builder.Unchecked("%s was loaded, but no call to it was seen; %s", library, unseenStyles)
		}
	}
}
