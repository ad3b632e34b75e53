package descriptor

// shaped is a descriptor that holds only a shape. Set replaces the shape whole
// and nothing changes one, so the pointer is a snapshot.
type shaped[S any] struct {
	Header
	shape *S
}

func createShaped[S any](kind Kind) ID {
	tx := Begin()
	defer tx.End()
	return tx.Add(kind, &shaped[S]{})
}

// setShape reports a bad ID ahead of invalid, the error from making the shape.
func setShape[S any](id ID, kind Kind, shape *S, invalid error) error {
	tx := Begin()
	defer tx.End()
	o, err := Find[*shaped[S]](tx, id, kind, "")
	if err != nil {
		return err
	}
	if invalid == nil {
		o.shape = shape
	}
	return invalid
}

// getShape gives nil for a descriptor that was never set.
func getShape[S any](id ID, kind Kind, role string) (*S, error) {
	tx := Begin()
	defer tx.End()
	o, err := Find[*shaped[S]](tx, id, kind, role)
	if err != nil {
		return nil, err
	}
	return o.shape, nil
}

func requireShape[S any](id ID, kind Kind, role string) (*S, error) {
	shape, err := getShape[S](id, kind, role)
	if err == nil && shape == nil {
		err = NotSet(id, role)
	}
	return shape, err
}
