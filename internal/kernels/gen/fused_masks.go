package main

// Masks on the recurrence cost a fused kernel that has none a few branches, off the step's chain.
// Their factors are copied into the room before the products, which hide the time that it takes.

// eachRoomVector emits body for each vector of the units.
func (f *fused) eachRoomVector(body func(u roomUnits)) {
	vectorBytes := f.set().vectorBytes
	units, left := f.copyOf(f.room), f.copyOf(f.rowBytes)
	f.increase(left, number(vectorBytes-1))
	f.consume(left, vectorBytes, func() {
		body(roomUnits{abreast{f, 1}, f, units})
		f.increase(units, number(vectorBytes))
	})
}

func (f *fused) states() []int {
	if f.hasC {
		return []int{hPlane, cPlane}
	}
	return []int{hPlane}
}

// loadHeldMask comes before the first step.
func (f *fused) loadHeldMask() {
	ifPresent(f, field("Held"), func() { f.copyUnits(inward, f.room, transfer{factorPlanes, field("Held")}) })
}

// beforeProducts masks the h that R is to see, or readies zoneout.
func (f *fused) beforeProducts() {
	ifPresent(f, field("Held"), func() {
		f.eachRoomVector(func(u roomUnits) { u.write(oldPlanes, u.mul(u.read(hPlane), u.read(factorPlanes))) })
		f.assign(f.h, f.room)
		f.increase(f.h, number(oldPlanes*fusedRowBytes))
	})
	ifPresent(f, field("Renewal.Addr"), func() {
		factors := f.copyOf(field("Renewal.Addr"))
		for _, state := range f.states() {
			f.copyUnits(inward, f.room, transfer{factorPlanes + state, factors})
			f.increase(factors, f.rowBytes)
		}
		f.eachRoomVector(func(u roomUnits) {
			for _, state := range f.states() {
				u.write(oldPlanes+state, u.read(state))
			}
		})
	})
}

// zoneOut mixes the old states into the new.
func (f *fused) zoneOut() {
	ifPresent(f, field("Renewal.Addr"), func() {
		f.eachRoomVector(func(u roomUnits) {
			for _, state := range f.states() {
				u.write(state, mix(u, u.read(factorPlanes+state), u.read(state), u.read(oldPlanes+state)))
			}
		})
		f.increase(field("Renewal.Addr"), field("Renewal.Pitch"))
	})
}
