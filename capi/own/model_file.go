package own

import (
	"errors"

	"github.com/rnnshim/rnnshim/capi/boundary"
	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/basics/checked"
	"github.com/rnnshim/rnnshim/internal/compute/mem"
	"github.com/rnnshim/rnnshim/internal/objects/registry"
	"github.com/rnnshim/rnnshim/model"
)

type fileID descriptor.ID

type fileObject struct {
	registry.Header
	file  *model.File
	info  rnnshimModelFileInfo_t
	texts textBlock
	// content is the copy of a file in memory. It stays pinned until Release, for calls that still read.
	content     *mem.Block
	contentSlot registry.Slot
}

func (o *fileObject) ClearSlots(tx *registry.Tx) {
	o.texts.slot.Clear(tx)
	o.contentSlot.Clear(tx)
}

func (o *fileObject) Release() {
	_ = o.file.Close() // nothing was written
	if o.content != nil {
		registry.Unpin(o.content)
	}
}

// register gives the caller the file, or closes it.
func (o *fileObject) register() (fileID, error) {
	var tensors []string
	for _, t := range o.file.Tensors() {
		tensors = append(tensors, t.Name)
	}
	rnns := o.file.RNNs()
	if err := o.texts.fill(rnns, tensors); err != nil {
		return 0, errors.Join(err, o.file.Close())
	}
	o.info = rnnshimModelFileInfo_t{Rnns: o.texts.lists[0], RnnCount: len(rnns), Tensors: o.texts.lists[1], TensorCount: len(tensors)}
	tx := registry.Begin()
	defer tx.End()
	id := tx.Add(descriptor.KindFile, o)
	o.texts.giveTo(tx, id)
	if o.content != nil {
		o.contentSlot.Own(tx, id, descriptor.KindMemory, o.content)
		tx.Pin(o.content)
	}
	return fileID(id), nil
}

func (id fileID) pin() (*fileObject, error) {
	return pin[*fileObject](descriptor.ID(id), descriptor.KindFile)
}

func (id fileID) use(work func(*fileObject) error) error {
	o, err := id.pin()
	if err != nil {
		return err
	}
	defer registry.Unpin(o)
	return asStatus(work(o))
}

func rnnshimOpenModelFile(out boundary.Out[fileID], path boundary.String) error {
	return out.Give(func() (fileID, error) {
		f, err := openPath(path)
		if err != nil {
			return 0, err
		}
		return (&fileObject{file: f}).register()
	})
}

func rnnshimOpenModelFileFromMemory(out boundary.Out[fileID], data device.Addr, bytes boundary.Size) error {
	return out.Give(func() (id fileID, err error) {
		given, err := viewContent(data, bytes)
		if err != nil {
			return 0, err
		}
		o := &fileObject{}
		if o.content, err = mem.Host().NewBlock(len(given), "model file"); err != nil {
			return 0, err
		}
		defer func() {
			if id == 0 {
				o.content.Release()
			}
		}()
		content := device.View[byte](o.content.Buffer())
		copy(content, given)
		if o.file, err = model.OpenBytes(content); err != nil {
			return 0, asStatus(err)
		}
		return o.register()
	})
}

func rnnshimDestroyModelFile(id fileID) error {
	return registry.Destroy(descriptor.ID(id), descriptor.KindFile)
}

func rnnshimGetModelFileInfo(id fileID, info boundary.Out[rnnshimModelFileInfo_t]) error {
	return id.use(func(o *fileObject) error {
		return info.Give(func() (rnnshimModelFileInfo_t, error) { return o.info, nil })
	})
}

func (o *fileObject) tensor(name boundary.String) (model.TensorInfo, error) {
	text, err := requiredText(name)
	if err != nil {
		return model.TensorInfo{}, err
	}
	return o.file.Tensor(text)
}

func rnnshimGetFileTensorInfo(id fileID, name boundary.String, info boundary.Out[rnnshimFileTensorInfo_t]) error {
	return id.use(func(o *fileObject) error {
		return info.Give(func() (result rnnshimFileTensorInfo_t, err error) {
			t, err := o.tensor(name)
			result.Elements, result.Rank = checked.Mul(t.Shape...), len(t.Shape)
			boundary.SetText(result.Type[:], t.Type)
			copy(result.Dims[:], t.Shape)
			return result, err
		})
	})
}

func rnnshimReadFileTensor(id fileID, name boundary.String, element rnnshimElement_t, values device.Addr, bytes boundary.Size) error {
	return id.use(func(o *fileObject) error {
		t, err := o.tensor(name)
		if err != nil {
			return err
		}
		calls, err := elementCallsFor(element)
		if err != nil {
			return err
		}
		return calls.read(boundary.Buffer(values, bytes), o.file, t)
	})
}
