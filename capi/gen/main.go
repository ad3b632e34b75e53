// Command gen writes the forwarders, the C wrappers, the Go exports, the linker's lists of symbols
// and Python's declarations from the headers. Run it from the repository's root, as make generate does.
package main

import (
	"bytes"
	"embed"
	"fmt"
	"go/format"
	"log"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/rnnshim/rnnshim/capi/header"
)

//go:embed templates
var templateFiles embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{
	"exported":       exported,
	"pythonName":     pythonName,
	"pythonMembers":  pythonMembers,
	"cgoField":       cgoField,
	"privateVersion": func() string { return privateVersion },
	"last":           func(fields []header.Variable) header.Variable { return fields[len(fields)-1] },
}).ParseFS(templateFiles, "templates/*"))

func main() {
	if err := generate(".", faces); err != nil {
		log.Fatal(err)
	}
}

func generate(root string, faces []face) error {
	var models []*model
	for _, f := range faces {
		paths := []string{filepath.Join(root, "include", f.Header)}
		for _, part := range f.Parts {
			paths = append(paths, filepath.Join(root, "include", part))
		}
		h, err := header.Read(paths...)
		if err != nil {
			return err
		}
		m, err := newModel(f, h)
		if err != nil {
			return err
		}
		files := []string{"types.gen.go", "exports.gen.go", "wrappers.gen.c"}
		if f.Shared {
			files = append(files, "dropin/forward.gen.h")
		} else {
			files = append(files, "dropin/forward.gen.c")
		}
		if f.HasTable {
			if err := m.readFunctions(filepath.Join(root, "capi", f.Package, "functions.txt")); err != nil {
				return err
			}
			files = append(files, "dropin/absent.gen.c")
		}
		if f.Version != "" {
			files = append(files, "dropin/symbols.gen.map")
		}
		for _, file := range files {
			if err := render(filepath.Join(root, "capi", f.Package, file), m); err != nil {
				return err
			}
		}
		if f.Python != "" {
			if err := render(filepath.Join(root, f.Python), m); err != nil {
				return err
			}
		}
		models = append(models, m)
	}
	return render(filepath.Join(root, "cmd/librnnshim/exports.gen.map"), models)
}

// render writes a file from the template of the same name.
func render[Data *model | []*model](path string, data Data) (err error) {
	var out bytes.Buffer
	if err := templates.ExecuteTemplate(&out, filepath.Base(path)+".tmpl", data); err != nil {
		return err
	}
	source := out.Bytes()
	if filepath.Ext(path) == ".go" {
		if source, err = format.Source(withImports(source)); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, source, 0o666)
}

// withImports fills a template's empty import list with the packages that the source uses.
func withImports(source []byte) []byte {
	var standard, ours []string
	for _, name := range slices.Sorted(maps.Keys(goPackages)) {
		switch path := goPackages[name]; {
		case !regexp.MustCompile(`\b` + name + `\.[A-Z]`).Match(source):
		case strings.HasPrefix(path, module):
			ours = append(ours, `"`+path+`"`)
		default:
			standard = append(standard, `"`+path+`"`)
		}
	}
	list := strings.Join(slices.Concat(standard, []string{""}, ours), "\n")
	return bytes.Replace(source, []byte("import ()"), []byte("import (\n"+list+"\n)"), 1)
}
