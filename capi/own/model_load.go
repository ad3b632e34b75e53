package own

import (
	"cmp"
	"errors"

	"github.com/rnnshim/rnnshim/capi/boundary"
	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/model"
	"github.com/rnnshim/rnnshim/rnn"
	"github.com/rnnshim/rnnshim/status"
)

func rnnshimLoadModel(out boundary.Out[modelID], path boundary.String, options boundary.In[rnnshimModelOptions_t]) error {
	return out.Give(func() (modelID, error) {
		f, err := openPath(path)
		if err != nil {
			return 0, err
		}
		defer f.Close()
		return loadModel(f, options)
	})
}

func rnnshimLoadModelFromMemory(out boundary.Out[modelID], data device.Addr, bytes boundary.Size, options boundary.In[rnnshimModelOptions_t]) error {
	return out.Give(func() (modelID, error) {
		content, err := viewContent(data, bytes)
		if err != nil {
			return 0, err
		}
		f, err := model.OpenBytes(content)
		if err != nil {
			return 0, asStatus(err)
		}
		defer f.Close()
		return loadModel(f, options)
	})
}

func rnnshimLoadModelFromFile(out boundary.Out[modelID], file fileID, options boundary.In[rnnshimModelOptions_t]) error {
	return file.use(func(o *fileObject) error {
		return out.Give(func() (modelID, error) { return loadModel(o.file, options) })
	})
}

func loadModel(f *model.File, options boundary.In[rnnshimModelOptions_t]) (modelID, error) {
	given, dataType, err := readModelOptions(options)
	if err != nil {
		return 0, err
	}
	calls, err := callsFor(dataType)
	if err != nil {
		return 0, err
	}
	about, err := f.Describe(given)
	if errors.Is(err, model.ErrSeveralRNNs) {
		return 0, status.BadParameter.Errorf("%v; choose one with options->name", err)
	} else if err != nil {
		return 0, asStatus(err)
	}
	m, err := calls.load(f, given)
	if err != nil {
		return 0, asStatus(err)
	}
	return registerModel(m, about)
}

func readModelOptions(options boundary.In[rnnshimModelOptions_t]) (given model.Options, dataType descriptor.DataType, err error) {
	if options.IsNull() {
		return given, descriptor.Float32, nil
	}
	o, err := options.Read()
	if err != nil {
		return given, 0, err
	}
	name, badName := textAt("options->name", o.Name).ReadWhole()
	deviceName, badDevice := textAt("options->device", o.Device).ReadWhole()
	given = model.Options{Name: name, Device: deviceName, Threads: int(o.Threads), ReLU: o.Relu != 0, Precision: rnn.Precision(o.Precision)}
	return given, descriptor.DataType(o.DataType), cmp.Or(badName, badDevice)
}

func textAt(name string, addr device.Addr) boundary.String {
	return boundary.String{Pointer: boundary.Pointer{Name: name, Addr: addr}}
}

func requiredText(text boundary.String) (string, error) {
	if text.IsNull() {
		return "", status.BadParameter.Errorf("%s is NULL, want a string", text.Name)
	}
	return text.ReadWhole()
}

func openPath(path boundary.String) (*model.File, error) {
	name, err := requiredText(path)
	if err != nil {
		return nil, err
	}
	f, err := model.Open(name)
	return f, asStatus(err)
}

func viewContent(data device.Addr, bytes boundary.Size) ([]byte, error) {
	if bytes == 0 {
		return nil, status.BadParameter.Errorf("the size is 0 bytes, want that of a file's content")
	}
	return boundary.Readable[byte]("data", boundary.Bare(data), bytes.Int())
}

// asStatus gives a file's fault the form of other refusals, which name their call and are tracked.
func asStatus(err error) error {
	if _, hasForm := err.(*status.Error); err == nil || hasForm { //nolint:errorlint // a wrapper has the path
		return err
	}
	return status.Of(err).Errorf("%v", err)
}
