// Package imports tests that the packages depend on each other in one direction.
package imports

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/rnnshim/rnnshim/"

// layers has the top directories, lowest first. A package may depend on its own
// directory and on lower layers, directly or by way of internal/.
var layers = [][]string{
	{"status"},
	{"descriptor"},
	{"device", "leakcheck"},
	{"dropout"},
	{"rnn", "attention", "matmul"},
	{"model"},
	{"capi"},
	{"cmd", "examples"},
	{"tests"},
}

func top(pkg string) string {
	dir, _, _ := strings.Cut(pkg, "/")
	return dir
}

func layerOf(pkg string) int {
	return slices.IndexFunc(layers, func(dirs []string) bool { return slices.Contains(dirs, top(pkg)) })
}

// graph has what each package imports from this module.
type graph map[string][]string

// readGraph parses the files itself, since go list would see only one set of build tags.
func readGraph(t *testing.T) graph {
	g, root := graph{}, os.DirFS("../..")
	require.NoError(t, fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", "build", "dist", "testdata"}, entry.Name()):
			return fs.SkipDir
		case path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		source, err := fs.ReadFile(root, name)
		require.NoError(t, err)
		file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.ImportsOnly)
		require.NoError(t, err)
		for _, spec := range file.Imports {
			if imported, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module); ours {
				g[path.Dir(name)] = append(g[path.Dir(name)], imported)
			}
		}
		return nil
	}))
	require.Contains(t, g["rnn"], "dropout")
	return g
}

// dependencies gives all that a package imports, directly or not.
func (g graph) dependencies(pkg string) []string {
	found := []string{pkg}
	for i := 0; i < len(found); i++ {
		for _, imported := range g[found[i]] {
			if !slices.Contains(found, imported) {
				found = append(found, imported)
			}
		}
	}
	return found[1:]
}

func TestImportsRunOneWay(t *testing.T) {
	g := readGraph(t)
	for pkg := range g {
		if top(pkg) == "internal" {
			continue
		}
		require.GreaterOrEqual(t, layerOf(pkg), 0, "%s is in no layer", pkg)
		for _, dependency := range g.dependencies(pkg) {
			if top(dependency) != top(pkg) {
				assert.Less(t, layerOf(dependency), layerOf(pkg), "%s depends on %s", pkg, dependency)
			}
		}
	}
}

// The reference could not vouch for code that it shared.
func TestTheReferenceAndTheLibraryShareNothing(t *testing.T) {
	g := readGraph(t)
	assert.Empty(t, g.dependencies("internal/verify/reference"))
	for _, library := range []string{"cmd/librnnshim", "model"} {
		assert.NotContains(t, g.dependencies(library), "internal/verify/reference", library)
	}
}
