package main

import (
	"slices"

	"github.com/mmcloughlin/avo/reg"
)

func (p avx) softmax() {
	p.eachSoftmax(func(e entry, body func(panels)) {
		kernel(e, func(args arguments) { body(avxPanels{p, args, map[string][]reg.Register{}}) })
	})
}

type avxPanels struct {
	avx
	args arguments
	rows map[string][]reg.Register // within a loop over them
}

func (p avxPanels) assign(dst, src vec) { x.VMOVAPS(src, dst) }

// in gives the place of each of an operand's vectors.
func (p avxPanels) in(name string) (places []mem) {
	rows, inLoop := p.rows[name]
	if !inLoop {
		rows = []reg.Register{p.args.load(name)}
	}
	for _, row := range rows {
		for i := range p.set().vectorsInPanel() {
			places = append(places, at(row).Offset(i*vectorBytes()))
		}
	}
	return places
}

func (p avxPanels) load(name string) (panel []vec) {
	for _, from := range p.in(name) {
		panel = append(panel, load(from))
	}
	return panel
}

func (p avxPanels) store(name string, panel []vec) {
	for i, to := range p.in(name) {
		x.VMOVUPS(panel[i], to)
	}
}

func (p avxPanels) eachRow(body func(), operands ...string) { p.overRows(body, operands, 1) }

func (p avxPanels) eachRowAbreast(body func(), operands ...string) {
	// The longer polynomial of float64 takes twice the registers.
	rows := mostAbreast(p.set(), p.size/single.size) / p.set().vectorsInPanel()
	p.overRows(body, operands, slices.Compact([]int{rows, 1})...)
}

// overRows has a loop for each of some counts of rows, which takes that many at once for as long as it can.
func (p avxPanels) overRows(body func(), operands []string, counts ...int) {
	left, next := p.args.load("Rows"), map[string]reg.Register{}
	for _, name := range operands {
		next[name] = p.args.load(name + ".Addr")
	}
	for _, count := range counts {
		consume(left, count, func() {
			for _, name := range operands {
				for range count {
					p.rows[name] = append(p.rows[name], copyOf(next[name]))
					x.ADDQ(p.args.field(name+".Pitch"), next[name])
				}
			}
			body()
		})
		clear(p.rows)
	}
}
