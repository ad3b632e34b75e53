package own

import (
	"cmp"
	"errors"

	"github.com/rnnshim/rnnshim/capi/boundary"
	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/dropout"
	"github.com/rnnshim/rnnshim/internal/compute/cells"
	"github.com/rnnshim/rnnshim/internal/objects/registry"
	"github.com/rnnshim/rnnshim/model"
	"github.com/rnnshim/rnnshim/rnn"
	"github.com/rnnshim/rnnshim/status"
)

type modelID descriptor.ID

// modelObject owns all that its Go model is made of, so that a leak is one finding.
type modelObject struct {
	registry.Header
	untypedModel
	about   model.Description
	info    rnnshimModelInfo_t
	texts   textBlock
	network registry.Slot
}

func (o *modelObject) ClearSlots(tx *registry.Tx) { o.texts.slot.Clear(tx) }

// Release closes the Go model, once no call uses it.
func (o *modelObject) Release() {
	tx := registry.Begin()
	o.network.Transfer(tx)
	tx.End()
	_ = o.Close() // it can only be refused, and nobody else has its descriptor
}

// registerModel gives the caller a model, or closes it.
func registerModel(m untypedModel, about model.Description) (modelID, error) {
	c := m.Config()
	weightBytes, err := c.WeightBytes()
	o := &modelObject{untypedModel: m, about: about}
	if err == nil {
		err = o.texts.fill([]string{m.Info().Name}, about.Unapplied, about.Skipped, about.Warnings)
	}
	if err != nil {
		return 0, errors.Join(err, m.Close())
	}
	o.info = rnnshimModelInfo_t{
		Name: o.texts.first(0), Cell: rnnshimCell_t(c.Cell), DataType: rnnshimDataType_t(c.Type),
		InputSize: c.InputSize, OutputSize: c.OutputSize(), HSize: c.StateSize(), CSize: cSize(&c),
		Layers: c.Layers, Directions: c.Directions(), WeightBytes: boundary.Size(weightBytes),
		Unapplied: o.texts.lists[1], UnappliedCount: len(about.Unapplied),
		Skipped: o.texts.lists[2], SkippedCount: len(about.Skipped),
		Warnings: o.texts.lists[3], WarningCount: len(about.Warnings),
		SavedType: rnnshimDataType_t(m.Info().Config.Type), MayBeReLU: boundary.Bool(about.MayBeReLU),
		BatchFirst: int(boundary.Bool(about.BatchFirst)), Precision: int(m.Precision()), PreparedBytes: boundary.Size(m.PreparedBytes()),
		SavedAsCell: int(boundary.Bool(m.Info().SavedAsCell)),
	}
	tx := registry.Begin()
	defer tx.End()
	id := tx.Add(descriptor.KindModel, o)
	o.network.Adopt(tx, id, descriptor.ID(m.Network()))
	o.texts.giveTo(tx, id)
	return modelID(id), nil
}

func cSize(c *rnn.Config) int {
	if cells.Of(c.Cell).HasC() {
		return c.HiddenSize
	}
	return 0
}

// pin gives a live object, whose resources stay until [registry.Unpin].
func pin[T registry.Object](id descriptor.ID, kind descriptor.Kind) (o T, err error) {
	tx := registry.Begin()
	defer tx.End()
	if o, err = registry.Find[T](tx, id, kind, ""); err == nil {
		tx.Pin(o)
	}
	return o, err
}

func (id modelID) use(work func(*modelObject) error) error {
	o, err := pin[*modelObject](descriptor.ID(id), descriptor.KindModel)
	if err != nil {
		return err
	}
	defer registry.Unpin(o)
	return work(o)
}

func rnnshimCreateModel(out boundary.Out[modelID], desc rnn.Descriptor, weights device.Addr, weightBytes boundary.Size, options boundary.In[rnnshimModelOptions_t]) error {
	return out.Give(func() (modelID, error) {
		config, badConfig := settingsOf(desc)
		given, _, badOptions := readModelOptions(options)
		if err := cmp.Or(badConfig, badOptions); err != nil {
			return 0, err
		}
		calls, err := callsFor(config.Type)
		if err != nil {
			return 0, err
		}
		m, err := calls.create(config, boundary.Buffer(weights, weightBytes), given)
		if err != nil {
			return 0, err
		}
		return registerModel(m, model.Description{})
	})
}

func rnnshimCreateModelWithWeights(out boundary.Out[modelID], original modelID, weights device.Addr, weightBytes boundary.Size) error {
	return original.use(func(o *modelObject) error {
		return out.Give(func() (modelID, error) {
			m, err := o.withWeights(boundary.Buffer(weights, weightBytes))
			if err != nil {
				return 0, err
			}
			return registerModel(m, o.about)
		})
	})
}

func rnnshimDestroyModel(id modelID) error {
	return registry.Destroy(descriptor.ID(id), descriptor.KindModel)
}

func rnnshimGetModelInfo(id modelID, info boundary.Out[rnnshimModelInfo_t]) error {
	return id.use(func(o *modelObject) error {
		return info.Give(func() (rnnshimModelInfo_t, error) { return o.info, nil })
	})
}

func rnnshimSetRNNDescriptorFromModel(desc rnn.Descriptor, id modelID, borrowed dropout.Descriptor) error {
	return id.use(func(o *modelObject) error { return desc.Set(o.Config(), borrowed) })
}

func rnnshimGetModelWeights(id modelID, weights device.Addr, weightBytes boundary.Size) error {
	return id.use(func(o *modelObject) error { return o.copyWeights(boundary.Buffer(weights, weightBytes)) })
}

func rnnshimInitRNNWeights(desc rnn.Descriptor, seed uint64, weights device.Addr, weightBytes boundary.Size) error {
	config, err := settingsOf(desc)
	if err != nil {
		return err
	}
	calls, err := callsFor(config.Type)
	if err != nil {
		return err
	}
	return calls.initWeights(config, boundary.Buffer(weights, weightBytes), seed)
}

func rnnshimRunModel(id modelID, args boundary.In[rnnshimModelRunArgs_t]) error {
	return id.use(func(o *modelObject) error {
		switch a, err := args.Read(); {
		case err != nil:
			return err
		case a.Steps < 1:
			return status.BadParameter.Errorf("the number of steps is %d, want 1 or more", a.Steps)
		case a.Batch < 1:
			return status.BadParameter.Errorf("the batch size is %d, want 1 or more", a.Batch)
		default:
			return o.run(&a)
		}
	})
}
