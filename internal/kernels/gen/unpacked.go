package main

// unpacked is a tile whose B is read as it lies. Its last panel goes through masks.
func unpacked(m machine, rows, panels int) {
	masked := func() { unpackedTile(m, rows, panels, lastPanelMasks(m)) }
	if m.set().vectorsInPanel() == 1 {
		masked()
		return
	}
	// Without mask registers a masked move is slow, so a whole last panel has code of its own.
	m.branch(field("LastLanes"), is, number(panelBytes/m.format().size), func() { unpackedTile(m, rows, panels, nil) }, masked)
}

// lanesInUse loads and stores the lanes of a vector that lie within a row.
type lanesInUse struct {
	load  func(from address) vec
	store func(value vec, to address)
}

func lastPanelMasks(m machine) (masks []lanesInUse) {
	lanes := m.set().vectorBytes / m.format().size
	for vector := range m.set().vectorsInPanel() {
		count := m.copyOf(field("LastLanes"))
		if m.set().vectorsInPanel() > 1 {
			m.increase(count, number(-vector*lanes))
			when(m, count, exceeds, number(lanes), func() { m.assign(count, number(lanes)) })
			when(m, count, isAtMost, 0, func() { m.assign(count, number(0)) })
		}
		load, store := m.masked(count)
		masks = append(masks, lanesInUse{load, store})
	}
	return masks
}

func unpackedTile(m machine, rows, panels int, last []lanesInUse) {
	vectorBytes, vectors := m.set().vectorBytes, panels*m.set().vectorsInPanel()
	var columns []lanesInUse
	for range vectors - len(last) {
		columns = append(columns, lanesInUse{func(from address) vec { return loadVector(m, from) }, func(value vec, to address) { storeVector(m, value, to) }})
	}
	columns = append(columns, last...)
	s := newSums(m, rows, vectors)
	inRows := func(name field, use func(column lanesInUse, sum vec, place address)) {
		operand := rowsOf(m, name, rows)
		for i := range s {
			for j, sum := range s[i] {
				use(columns[j], sum, operand.row(i).plus(j*vectorBytes))
			}
		}
	}
	ifPresent(m, field("Init.Addr"), func() {
		inRows("Init", func(column lanesInUse, sum vec, place address) { m.replace(sum, column.load(place)) })
	})
	fetchNextTile(m, rows, panels)
	a, b, far, depth := rowsOf(m, "A", rows), rowsOf(m, "B", 1), rowsOf(m, "Fetch", 1), m.copyOf(field("Depth"))
	aStep, bPitch := m.copyOf(field("AStep")), m.copyOf(field("B.Pitch"))
	turnsLeft := m.copyOf(field("fetchTurnsLeft"))
	loop := func(lines, fetched int) {
		m.consume(depth, lines, func() {
			for range lines {
				for line := range fetched {
					m.prefetch(secondLevel, far.row(0).plus(line*panelBytes))
				}
				s.addOuterProduct(m.addScaled,
					func(i int) vec { return m.factor(a.row(i)) },
					func(j int) vec { return columns[j].load(b.row(0).plus(j * vectorBytes)) })
				a.advance(aStep)
				b.advance(bPitch)
				far.advance(field("Fetch.Pitch"))
			}
			m.increase(turnsLeft, number(-1))
			when(m, turnsLeft, is, 0, func() {
				m.assign(turnsLeft, field("fetchTurns"))
				far.advance(field("fetchSkip"))
			})
		})
	}
	if panels > 1 {
		when(m, field("fetchedLines"), exceeds, 1, func() { loop(2, panels) })
	}
	loop(2, 1)
	loop(1, 1)
	m.assign(field("Fetch.Addr"), far.row(0).base)
	m.assign(field("fetchTurnsLeft"), turnsLeft)
	inRows("C", func(column lanesInUse, sum vec, place address) { column.store(sum, place) })
}
