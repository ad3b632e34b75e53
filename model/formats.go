package model

import (
	"errors"
	"fmt"
	"io"
	"path"

	"github.com/rnnshim/rnnshim/internal/files/arrayfile"
	"github.com/rnnshim/rnnshim/internal/files/torchfile"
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

func readContents(o *origin) (*contents, error) {
	switch format, err := arrayfile.Sniff(o.SectionReader); {
	case err != nil:
		return nil, err
	case format == arrayfile.ONNX:
		return readONNX(o)
	case format == arrayfile.JSON:
		return readIndexed(o)
	}
	return readCheckpoint(o)
}

const (
	wantModel   = "want a model saved as ONNX, safetensors or .npz, or by torch.save"
	kerasAdvice = `load it in Keras and export it with model.export("model.onnx", format="onnx")`
)

var advice = map[arrayfile.Format]string{
	arrayfile.HDF5:       "as Keras saves; " + kerasAdvice,
	arrayfile.TFLite:     "which rnnshim does not read; convert it with python -m tf2onnx.convert --tflite FILE --output model.onnx",
	arrayfile.SavedModel: "which rnnshim does not read; convert it with python -m tf2onnx.convert --saved-model FOLDER --output model.onnx",
	arrayfile.Gzip:       "so unpack it first",
	arrayfile.WebPage:    "so download the raw file instead",
}

// readStateDict lists one file, in any format that holds tensors by name.
func readStateDict(file *io.SectionReader) (*stateDict, error) {
	format, err := arrayfile.Sniff(file)
	switch {
	case err != nil:
		return nil, err
	case format == arrayfile.Safetensors:
		tensors, metadata, err := arrayfile.ReadSafetensorsAndMetadata(file)
		return &stateDict{format: Safetensors, tensors: tensors, metadata: metadata, fileBytes: int(file.Size())}, err
	case format == arrayfile.Zip:
		return readArchive(file)
	case format == arrayfile.Pickle:
		checkpoint, err := torchfile.ReadLegacy(file)
		if err != nil {
			return nil, err
		}
		return pickledStateDict(checkpoint, file), nil
	case advice[format] != "":
		return nil, fmt.Errorf("the file is %s, %s", format, advice[format])
	}
	return nil, fmt.Errorf("the file is %s, %s", format, wantModel)
}

func readArchive(file *io.SectionReader) (*stateDict, error) {
	archive, err := arrayfile.ReadArchive(file)
	if err != nil {
		return nil, err
	}
	if folder, ok := torchfile.Folder(archive); ok {
		checkpoint, err := torchfile.ReadArchive(archive, folder, int(file.Size()))
		if err != nil {
			return nil, err
		}
		return pickledStateDict(checkpoint, file), nil
	}
	if archive["config.json"] != nil && (archive["model.weights.h5"] != nil || archive["model.weights.npz"] != nil) {
		return nil, errors.New("the file is a Keras model; " + kerasAdvice)
	}
	for name := range archive {
		if path.Base(name) == "archive_format" {
			return nil, errors.New("the file is a program from torch.export; load it with torch.export.load, and torch.save its state_dict")
		}
	}
	tensors := archive.Npz()
	if len(tensors) == 0 {
		return nil, errors.New("the file is a zip archive with no data.pkl and no .npy array, " + wantModel)
	}
	return &stateDict{format: Npz, tensors: tensors, fileBytes: int(file.Size())}, nil
}

func pickledStateDict(checkpoint *torchfile.Checkpoint, file *io.SectionReader) *stateDict {
	d := &stateDict{format: TorchSave, tensors: checkpoint.Tensors, modules: checkpoint.Modules, fileBytes: int(file.Size())}
	if checkpoint.IsScript {
		d.format = TorchScript
	}
	return d
}
