package model

import (
	"fmt"

	"github.com/rnnshim/rnnshim/internal/files/arrayfile"
)

// Format is the way in which a model was saved.
type Format string

// The formats.
const (
	Safetensors Format = "safetensors"
	ONNX        Format = "ONNX"
	TorchSave   Format = "torch.save"
	TorchScript Format = "TorchScript"
	Npz         Format = "npz"
)

// readers has a reader for each kind of content that may hold a model. A new format needs a line
// here, and a function that gives its tensors and RNNs.
var readers = map[arrayfile.Format]func(*origin) (*contents, error){
	arrayfile.Safetensors: readSafetensors,
}

func readContents(o *origin) (*contents, error) {
	format, err := arrayfile.Sniff(o.SectionReader)
	if err != nil {
		return nil, err
	}
	if read := readers[format]; read != nil {
		return read(o)
	}
	return nil, fmt.Errorf("the file is %s, want a model saved as safetensors", format)
}

func readSafetensors(o *origin) (*contents, error) {
	tensors, err := arrayfile.ReadSafetensors(o.SectionReader)
	return stateDictContents(Safetensors, tensors), err
}
