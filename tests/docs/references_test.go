package docs_test

import (
	"go/doc"
	"go/parser"
	"go/token"
	"net/url"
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

func TestLinksLeadSomewhere(t *testing.T) { followLinks(t, manual(t)) }

func TestTheInstalledManualsLinksLeadSomewhere(t *testing.T) {
	dir, err := filepath.Rel(facetest.Root, facetest.Built(t, "share/doc/rnnshim"))
	require.NoError(t, err)
	pages := manual(t)
	for i, p := range pages {
		pages[i] = readPage(t, filepath.Join(dir, p.path))
		assert.Len(t, pages[i].blocks, len(p.blocks), p.path)
	}
	assert.Contains(t, pages[0].links, "./../../../include/rnnshim.h")
	followLinks(t, pages)
}

func followLinks(t *testing.T, pages []page) {
	for _, p := range pages {
		for _, link := range p.links {
			parsed, err := url.Parse(link)
			require.NoError(t, err, p.path)
			if parsed.IsAbs() {
				continue
			}
			target := p.path
			if parsed.Path != "" {
				target = filepath.Join(filepath.Dir(p.path), parsed.Path)
			}
			if _, err := os.Stat(inRoot(target)); assert.NoError(t, err, p.path) && parsed.Fragment != "" {
				assert.Contains(t, readPage(t, target).anchors, parsed.Fragment, "%s links to %s", p.path, link)
			}
		}
	}
}

func TestTheReadmeLinksToEveryPage(t *testing.T) {
	pages := manual(t)
	for _, p := range pages[1:] {
		assert.Contains(t, pages[0].links, p.path)
	}
}

func TestNamesInTheTextExist(t *testing.T) {
	cName := regexp.MustCompile(`\brnnshim[A-Z]\w+`)
	declared := cName.FindAllString(facetest.Read(t, inRoot("include/rnnshim.h")), -1)
	for _, p := range manual(t) {
		t.Run(p.name(), func(t *testing.T) {
			for _, span := range p.spans {
				for _, name := range cName.FindAllString(span, -1) {
					assert.True(t, slices.Contains(declared, name), "the header has no %s", name)
				}
				if arguments, ok := strings.CutPrefix(span, "make "); ok {
					assertTargetsExist(t, strings.Fields(arguments))
				}
				if arguments, ok := strings.CutPrefix(span, "go "); ok {
					assertPackagesExist(t, strings.Fields(arguments))
				}
			}
		})
	}
}

func TestEveryPublicPackageHasAnExampleThatRuns(t *testing.T) {
	notForUsers := regexp.MustCompile(`^(internal|tests|capi)/|/internal/`)
	list := facetest.Run(t, "go", "list", "-C", facetest.Root, "-find", "-f", `{{if ne .Name "main"}}{{.Dir}}{{"\n"}}{{end}}`, "./...")
	require.NotEmpty(t, list)
	for dir := range strings.Lines(list) {
		name := strings.TrimPrefix(strings.TrimSpace(dir), facetest.Root+"/")
		if notForUsers.MatchString(name) {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), inRoot(name+"/example_test.go"), nil, parser.ParseComments)
		if assert.NoError(t, err) {
			assert.True(t, slices.ContainsFunc(doc.Examples(file), func(e *doc.Example) bool { return e.Output != "" }), name)
		}
	}
}
