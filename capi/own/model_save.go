package own

import (
	"cmp"
	"fmt"

	"github.com/rnnshim/rnnshim/capi/boundary"
	"github.com/rnnshim/rnnshim/internal/objects/registry"
	"github.com/rnnshim/rnnshim/model"
	"github.com/rnnshim/rnnshim/status"
)

func rnnshimSaveModel(id modelID, path boundary.String, items boundary.Array[rnnshimSaveItem_t], count int) error {
	destination, badPath := requiredText(path)
	given, badItems := items.ReadSized(count)
	if err := cmp.Or(badPath, badItems); err != nil {
		return err
	}
	var s saving
	defer s.end()
	if id != 0 || count == 0 {
		if err := s.addModel(id, ""); err != nil {
			return err
		}
	}
	for i := range given {
		if err := s.add(fmt.Sprintf("items[%d]", i), &given[i]); err != nil {
			return asStatus(err)
		}
	}
	return asStatus(model.Save(destination, s.tensors...))
}

// saving gathers tensors, and keeps open the files that some are read from.
type saving struct {
	tensors []model.Tensor
	files   []*fileObject
}

func (s *saving) end() {
	for _, o := range s.files {
		registry.Unpin(o)
	}
}

func (s *saving) add(role string, item *rnnshimSaveItem_t) error {
	switch name, err := textAt(role+".name", item.Name).ReadWhole(); {
	case err != nil:
		return err
	case item.Model != 0 && item.File != 0:
		return status.BadParameter.Errorf("%s has both a model and a file, want at most one", role)
	case item.Model != 0:
		return s.addModel(item.Model, name)
	case name == "":
		return status.BadParameter.Errorf("%s.name is NULL or empty, want a tensor's name", role)
	case item.File != 0:
		return s.addFromFile(item.File, name)
	case item.Rank < 0 || int(item.Rank) > len(item.Dims):
		return status.BadParameter.Errorf("%s.rank is %d, want 0 to %d", role, item.Rank, len(item.Dims))
	default:
		return s.addValues(name, item)
	}
}

func (s *saving) addModel(id modelID, name string) error {
	return id.use(func(o *modelObject) error {
		tensors, err := o.StateDict(name)
		s.tensors = append(s.tensors, tensors...)
		return err
	})
}

func (s *saving) addFromFile(id fileID, name string) error {
	o, err := id.pin()
	if err != nil {
		return err
	}
	tensors, err := o.file.Export(name)
	s.tensors, s.files = append(s.tensors, tensors...), append(s.files, o)
	return err
}

func (s *saving) addValues(name string, item *rnnshimSaveItem_t) error {
	calls, err := elementCallsFor(item.Element)
	if err != nil {
		return err
	}
	t, err := calls.tensor(name, item.Dims[:item.Rank], boundary.Bare(item.Values))
	s.tensors = append(s.tensors, t)
	return err
}
