package main

import (
	"bytes"
	"fmt"
	"go/format"
	"os"
	"strings"
)

// entry is a kernel: its name, its field in a Set, and the struct that it takes.
type entry struct{ name, field, typ string }

func (p precision) entry(name, field, typ string) entry {
	return entry{name + "Float" + p.bits, "Float" + p.bits + "." + field, typ}
}

// offset gives a field such as "Depth" or "A.Pitch" by the names in go_asm.h.
func (e entry) offset(path string) string {
	return e.typ + "_" + strings.Replace(path, ".", "+Operand_", 1)
}

// eachProduct calls tile and dot for every size that a Set has.
func (p precision) eachProduct(tile, dot func(e entry, rows, width int)) {
	entry := func(name, field string, rows, width int) entry {
		return p.entry(fmt.Sprintf("%s%dx%d", name, rows, width), fmt.Sprintf("%s[%d][%d]", field, rows, width), "Product")
	}
	for rows := 1; rows <= tileRows; rows++ {
		for panels := 1; panels <= min(tileRows/rows, tilePanels); panels++ {
			tile(entry("tile", "Tile", rows, panels), rows, panels)
		}
	}
	for rows := 1; rows <= dotRows; rows++ {
		for _, cols := range []int{1, dotCols} {
			dot(entry("dot", "Dot", rows, cols), rows, cols)
		}
	}
}

// eachSmall calls small for every size that a Set has, with the bytes in a row.
func (p precision) eachSmall(small func(e entry, rows, bytes int)) {
	for rows := 1; rows <= smallRows; rows++ {
		for n := 0; p.size<<n <= panelBytes; n++ {
			small(p.entry(fmt.Sprintf("small%dx%d", rows, 1<<n), fmt.Sprintf("Small[%d][%d]", rows, n), "Series"), rows, p.size<<n)
		}
	}
}

// stubs is the Go declarations of the kernels so far, and table the statements
// that put them in a Set.
var stubs, table bytes.Buffer

func (e entry) declare() {
	fmt.Fprintf(&stubs, "\n//go:noescape\nfunc %s(args *%s)\n", e.name, e.typ)
	fmt.Fprintf(&table, "s.%s = %s\n", e.field, e.name)
	labels = 0
}

func writeSet(name, architecture string) {
	source, err := format.Source(fmt.Appendf(nil, `%spackage kernels

var %s = func() *Set {
	s := &Set{Name: %[2]q, Float32: Float{Size: 4, Lanes: 16}, Float64: Float{Size: 8, Lanes: 8}}
	%sreturn s
}()
%s`, banner, name, &table, &stubs))
	check(err)
	check(os.WriteFile("../"+name+"_"+architecture+".go", source, 0o644))
	stubs.Reset()
	table.Reset()
}
