// Package docs_test holds the manual, which is README.md and docs/*.md, to the
// product. It builds and runs the code blocks, and follows the links.
//
// A block's language decides what is done with it, and an unknown one fails:
//
//   - c, go: a whole program is built, and must run clean under rnnshim check. A
//     fragment is compiled inside its page's frame, in testdata/frames.
//   - c that begins with a comment such as /* name.c */: also saved under that name,
//     for a console block to build. If that shows an error, it need not run clean.
//   - sh, or an indented block: run, and must succeed. See commands_test.go.
//   - console: the lines that begin with "$ " are run, and must print the rest.
//   - json: parsed.
//   - text, mermaid: for the reader alone.
//
// The comment <!-- not run: REASON --> before a block admits another language,
// and keeps commands from being run. C and Go have no such excuse.
package docs_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"

	"github.com/rnnshim/rnnshim/tests/facetest"
)

type page struct {
	path    string // from the root
	blocks  []block
	links   []string
	anchors []string
	spans   []string // the code within sentences and tables
}

type block struct {
	line           int
	language, code string
	notRun         bool
}

func (p page) name() string { return strings.TrimSuffix(filepath.Base(p.path), ".md") }

func (b block) String() string { return fmt.Sprintf("the block at line %d", b.line) }

func inRoot(path string) string { return filepath.Join(facetest.Root, path) }

func manual(t *testing.T) (pages []page) {
	t.Helper()
	entries, err := os.ReadDir(inRoot("docs"))
	require.NoError(t, err)
	pages = append(pages, readPage(t, "README.md"))
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".md" {
			pages = append(pages, readPage(t, "docs/"+entry.Name()))
		}
	}
	return pages
}

func readPage(t *testing.T, path string) page {
	t.Helper()
	p, source := page{path: path}, []byte(facetest.Read(t, inRoot(path)))
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	require.NoError(t, ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch n := node.(type) {
		case *ast.FencedCodeBlock:
			p.blocks = append(p.blocks, newBlock(n, string(n.Language(source)), source))
		case *ast.CodeBlock:
			p.blocks = append(p.blocks, newBlock(n, "sh", source))
		case *ast.Link:
			p.links = append(p.links, string(n.Destination))
		case *ast.Image:
			p.links = append(p.links, string(n.Destination))
		case *ast.Heading:
			p.anchors = append(p.anchors, anchorOf(plainText(n, source)))
		case *ast.CodeSpan:
			p.spans = append(p.spans, plainText(n, source))
		}
		return ast.WalkContinue, nil
	}))
	return p
}

var notRunComment = regexp.MustCompile(`^<!-- not run: \S.* -->`)

func newBlock(node ast.Node, language string, source []byte) block {
	b := block{language: language, code: string(node.Lines().Value(source))}
	if node.Lines().Len() > 0 {
		b.line = 1 + bytes.Count(source[:node.Lines().At(0).Start], []byte("\n"))
	}
	if before, ok := node.PreviousSibling().(*ast.HTMLBlock); ok {
		b.notRun = notRunComment.Match(before.Lines().Value(source))
	}
	return b
}

func plainText(node ast.Node, source []byte) (plain string) {
	if leaf, ok := node.(*ast.Text); ok {
		return string(leaf.Value(source))
	}
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		plain += plainText(child, source)
	}
	return plain
}

// anchorOf follows GitHub's rule, which differs from goldmark's.
func anchorOf(heading string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == ' ':
			return '-'
		case r == '-' || r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r):
			return unicode.ToLower(r)
		}
		return -1
	}, heading)
}
