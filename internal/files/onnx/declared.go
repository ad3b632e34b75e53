package onnx

// declare adds what a TypeProto.Tensor says to what is known.
func (e *evaluator) declare(v *value, tensorType span) {
	if code := e.last(tensorType, typeElement); v.kind == "" && code.bits != 0 {
		v.kind = elementType(int(code.bits))
	}
	switch declared := e.declaredShape(tensorType); {
	case v.shape == nil:
		v.shape = declared
	case len(declared) == len(v.shape):
		for axis, length := range declared {
			if length.isFixed() && !v.shape[axis].isFixed() {
				v.shape = v.shape.with(axis, length)
			}
		}
	}
}

func (e *evaluator) declaredShape(tensorType span) shape {
	message := e.last(tensorType, typeShape)
	if message.id == 0 {
		return nil
	}
	declared := shape{}
	for dim := range e.fields(message.span) {
		if len(declared) == maxRank || dim.id != shapeDim {
			return nil
		}
		length, name := int(e.last(dim.span, dimValue).bits), e.textOf(dim.span, dimName)
		switch {
		case length > 0:
			declared = append(declared, fixed(length))
		case name == "" || name == "?" || name == "None": // converters write these for any unknown length
			declared = append(declared, e.newSize())
		default:
			if _, ok := e.dimensions[name]; !ok {
				e.dimensions[name] = e.newSize()
			}
			declared = append(declared, e.dimensions[name])
		}
	}
	return declared
}
