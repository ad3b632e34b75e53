package docs_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/tests/facetest"
)

func TestBlocks(t *testing.T) {
	for _, p := range manual(t) {
		t.Run(p.name(), func(t *testing.T) {
			t.Parallel()
			r := newReader(t, p)
			for _, b := range p.blocks {
				t.Run(b.String(), func(t *testing.T) { r.try(t, b) })
			}
		})
	}
}

func (r *reader) try(t *testing.T, b block) {
	switch b.language {
	case "c":
		r.tryC(t, b)
	case "go":
		r.tryGo(t, b)
	case "sh":
		r.tryCommands(t, b)
	case "console":
		r.tryTranscript(t, b)
	case "json":
		require.NoError(t, json.Unmarshal([]byte(b.code), new(json.RawMessage)))
	case "text", "mermaid":
	default:
		assert.True(t, b.notRun, "nothing checks the language %q: see this package's comment", b.language)
	}
}

var fileNameComment = regexp.MustCompile(`^/\* (\w+\.c) \*/\n`)

func (r *reader) tryC(t *testing.T, b block) {
	source, whole := b.code, strings.Contains(b.code, "int main(")
	if !whole {
		source = r.framed(t, b)
	}
	program := facetest.Client(t, "rnnshim", write(t, t.TempDir(), "main.c", source), "-pedantic")
	if named := fileNameComment.FindStringSubmatch(b.code); named != nil {
		write(t, r.dir, named[1], b.code)
		transcript := slices.IndexFunc(r.page.blocks, func(later block) bool {
			return later.line > b.line && later.language == "console" && strings.Contains(later.code, " "+named[1]+" ")
		})
		require.NotEqual(t, -1, transcript, "no console block builds %s", named[1])
		if strings.Contains(r.page.blocks[transcript].code, "\nerror: ") {
			return
		}
	}
	if whole {
		r.runClean(t, program)
	}
}

func (r *reader) tryGo(t *testing.T, b block) {
	source, whole := b.code, strings.Contains(b.code, "func main()")
	if !whole {
		source = r.framed(t, b)
	}
	dir := t.TempDir()
	built := filepath.Join(dir, "main")
	facetest.Run(t, "go", "build", "-C", facetest.Root, "-o", built, write(t, dir, "main.go", source))
	if whole {
		r.runClean(t, built)
	}
}

// framed puts a fragment into its page's frame, which declares what the page takes as given.
func (r *reader) framed(t *testing.T, b block) string {
	t.Helper()
	path := filepath.Join("testdata", "frames", r.page.name()+"."+b.language)
	require.FileExists(t, path, "a block with no main function needs a frame")
	before, after, found := strings.Cut(facetest.Read(t, path), "/* FRAGMENT */")
	require.True(t, found, "%s has no /* FRAGMENT */", path)
	return before + b.code + after
}

func (r *reader) runClean(t *testing.T, program string) {
	t.Helper()
	command := facetest.Command(facetest.Built(t, "bin/rnnshim"), "check", "--fail-on", "warning", "--", program)
	command.Dir = r.dir
	facetest.Output(t, command)
}

func write(t *testing.T, dir, name, content string) (path string) {
	t.Helper()
	path = filepath.Join(dir, name)
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}
