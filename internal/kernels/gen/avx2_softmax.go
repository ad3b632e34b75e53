package main

import "github.com/mmcloughlin/avo/reg"

func (p avx2) softmax() {
	p.eachSoftmax(func(e entry, body func(panels)) {
		kernel(e, func(args arguments) { body(avx2Panels{p, args, map[string]reg.Register{}}) })
	})
}

type avx2Panels struct {
	avx2
	args arguments
	rows map[string]reg.Register // within eachRow
}

func (p avx2Panels) assign(dst, src vec) { x.VMOVAPS(src, dst) }

func (p avx2Panels) in(name string) mem {
	if row, inLoop := p.rows[name]; inLoop {
		return at(row)
	}
	return at(p.args.load(name))
}

func (p avx2Panels) load(name string) []vec {
	from := p.in(name)
	return []vec{load(from), load(from.Offset(vectorBytes))}
}

func (p avx2Panels) store(name string, panel []vec) {
	to := p.in(name)
	for i, value := range panel {
		x.VMOVUPS(value, to.Offset(i*vectorBytes))
	}
}

func (p avx2Panels) eachRow(body func(), operands ...string) {
	for _, name := range operands {
		p.rows[name] = p.args.load(name + ".Addr")
	}
	repeat(p.args.load("Rows"), func() {
		body()
		for _, name := range operands {
			x.ADDQ(p.args.field(name+".Pitch"), p.rows[name])
		}
	})
	clear(p.rows)
}
