package main

import "fmt"

func (n *neon) cells(steps []step) {
	for _, s := range steps {
		n.kernel(s.entry, func() {
			n.repeat("Rows", func() {
				for _, body := range s.sweeps {
					n.emit("MOVD ZR, %s", offsetReg)
					n.eachVector("Units", func(bytes int) {
						body(&neonUnits{neon: n, bytes: bytes, gates: s.gates})
						n.emit("ADD $%d, %s", bytes, offsetReg)
					})
				}
				n.nextRow(s.operands...)
				if s.gates > 0 {
					n.unlessEqual("Saved.Addr", 0, func() { n.nextRow("Saved") })
				}
			})
		})
	}
}

type neonUnits struct {
	*neon
	bytes, gates int
	hasSums      bool // two registers point at them
}

// in points placeReg at the units in an operand.
func (u *neonUnits) in(operand string) string {
	u.fetch(operand+".Addr", placeReg)
	u.emit("ADD %s, %s", offsetReg, placeReg)
	return offsetFrom(placeReg, 0)
}

func (u *neonUnits) movePlace(path string) {
	u.fetch(path, tempReg)
	u.emit("ADD %s, %s", tempReg, placeReg)
}

func (u *neonUnits) load(operand string) vec { return u.read(u.bytes, u.in(operand)) }

func (u *neonUnits) loadSteps(operand string) vec { return u.load(operand) }

func (u *neonUnits) store(operand string, value vec) { u.write(u.bytes, value, u.in(operand)) }

func (u *neonUnits) fill(from field) vec { return u.broadcastFloat64(string(from)) }

func (u *neonUnits) sum(gate int) vec { return u.add(u.sides(gate)) }

func (u *neonUnits) sides(gate int) (input, recurrent vec) {
	const inputReg, recurrentReg = "R1", "R2"
	if !u.hasSums {
		u.hasSums = true
		u.emit("AND $%d, %s, %s", -panelBytes, offsetReg, tempReg)
		u.emit("MOVD $%d, %s", u.gates-1, otherReg)
		u.emit("MADD %s, %s, %s, %[3]s", otherReg, offsetReg, tempReg)
		for _, side := range [][2]string{{"Input", inputReg}, {"Recurrent", recurrentReg}} {
			u.fetch(side[0]+".Addr", side[1])
			u.emit("ADD %s, %s", tempReg, side[1])
		}
	}
	return u.read(u.bytes, offsetFrom(inputReg, gate*panelBytes)), u.read(u.bytes, offsetFrom(recurrentReg, gate*panelBytes))
}

func (u *neonUnits) save(values ...vec) {
	u.unlessEqual("Saved.Addr", 0, func() {
		place := u.in("Saved")
		for _, value := range values {
			if value != nil {
				u.write(u.bytes, value, place)
			}
			u.movePlace("Plane")
		}
	})
}

func (u *neonUnits) saved(planes int) (values []vec) {
	place := u.in("Saved")
	for range planes {
		values = append(values, u.read(u.bytes, place))
		u.movePlace("Plane")
	}
	return values
}

func (u *neonUnits) storeGate(gate int, gradient vec, operands ...string) {
	for _, operand := range operands {
		place := u.in(operand)
		u.movePlace(fmt.Sprint("GateAt+", 8*gate))
		u.write(u.bytes, gradient, place)
	}
}

func (u *neonUnits) ifSet(name string, body func()) { u.unlessEqual(name, 0, body) }

// NEON has no masks to avoid, so H serves.
func (u *neonUnits) setAside(value vec) { u.store("H", value) }
func (u *neonUnits) aside() vec         { return u.load("H") }
