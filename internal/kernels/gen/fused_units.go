package main

// roomUnits is the [units] of some vectors at a place in the planes of a fused kernel's room.
type roomUnits struct {
	abreast
	f     *fused
	units integer
}

var statePlanes = map[string]int{"H": hPlane, "Previous": hPlane, "C": cPlane}

func (u roomUnits) place(plane, vector int) address {
	return u.f.plane(u.units, plane).plus(vector * u.f.set().vectorBytes)
}

func (u roomUnits) read(plane int) vec {
	return u.each(func(i int) vec { return loadVector(u.f, u.place(plane, i)) })
}

func (u roomUnits) write(plane int, value vec) {
	for i, vector := range value.(bundle) {
		storeVector(u.f, vector, u.place(plane, i))
	}
}

func (u roomUnits) load(operand string) vec         { return u.read(statePlanes[operand]) }
func (u roomUnits) store(operand string, value vec) { u.write(statePlanes[operand], value) }

// No fused sweep sets anything aside as yet.
func (u roomUnits) setAside(value vec) { u.write(sumPlanes, value) }
func (u roomUnits) aside() vec         { return u.read(sumPlanes) }

func (u roomUnits) sides(gate int) (input, recurrent vec) {
	return u.read(inputPlanes + gate), u.read(sumPlanes + gate)
}

func (u roomUnits) sum(gate int) vec {
	if !u.f.splits {
		return u.read(sumPlanes + gate)
	}
	return u.each(func(i int) vec {
		return u.f.add(loadVector(u.f, u.place(inputPlanes+gate, i)), u.f.lastOperand(u.place(sumPlanes+gate, i)))
	})
}

func (u roomUnits) save(values ...vec) {
	u.f.planes = max(u.f.planes, len(values))
	ifPresent(u.f, field("Saved.Addr"), func() {
		for plane, value := range values {
			if value != nil {
				u.write(savedPlanes+plane, value)
			}
		}
	})
}

func (u roomUnits) ifSet(name string, body func()) { ifPresent(u.f, field(name), body) }

func (u roomUnits) clip(c vec, mode field) {
	for _, vector := range c.(bundle) {
		u.f.clip(vector, mode)
	}
}
