package arrayfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
)

// Format is what a file's first bytes say that it is. Its text fits after "the file is".
type Format string

// The formats that are told apart.
const (
	Unknown     Format = "in an unknown format"
	Safetensors Format = "a .safetensors file"
	Npy         Format = "a .npy array"
	Zip         Format = "a zip archive"
	Pickle      Format = "a Python pickle"
	ONNX        Format = "an ONNX model"
	JSON        Format = "JSON text"
	HDF5        Format = "an HDF5 file"
	TFLite      Format = "a TensorFlow Lite model"
	SavedModel  Format = "a TensorFlow SavedModel"
	Gzip        Format = "compressed with gzip"
	WebPage     Format = "a web page"
	GitLFS      Format = "a Git LFS pointer"
)

// sniffBytes is enough of a file's start to tell its format.
const sniffBytes = 32

// Sniff tells a file's format from its content. It fails for a file that holds nothing of use.
func Sniff(file *io.SectionReader) (Format, error) {
	start, err := io.ReadAll(io.NewSectionReader(file, 0, sniffBytes))
	if err != nil {
		return Unknown, err
	}
	return sniff(start)
}

var (
	jsonObject = regexp.MustCompile(`^\s*\{\s*("|\}|$)`)
	webPage    = regexp.MustCompile(`(?i)^\s*<(!doctype html|html)`)
)

func sniff(start []byte) (Format, error) {
	at := func(offset int, magic string) bool {
		return bytes.HasPrefix(start[min(offset, len(start)):], []byte(magic))
	}
	switch {
	case len(start) == 0:
		return Unknown, errors.New("the file is empty")
	case at(0, "version https://git-lfs"):
		return GitLFS, errors.New("the file is a Git LFS pointer; fetch its content with git lfs pull")
	case looksLikeSafetensors(start): // first, since it begins with a length, which may look like anything
		return Safetensors, nil
	case at(0, npyMagic):
		return Npy, nil
	case at(0, "PK\x03\x04"), at(0, "PK\x05\x06"):
		return Zip, nil
	case at(0, "\x89HDF"):
		return HDF5, nil
	case at(4, "TFL3"):
		return TFLite, nil
	case len(start) <= safetensorsPrefix:
		return Unknown, fmt.Errorf("the file is cut off after %d bytes", len(start))
	case at(0, "\x80"):
		return Pickle, nil
	case at(0, "\x1f\x8b\x08"):
		return Gzip, nil
	case webPage.Match(start):
		return WebPage, nil
	case at(0, "\x08\x01\x12") && start[3] >= 0x80: // a long graph, where ONNX has its producer's short name
		return SavedModel, nil
	case at(0, "\x08"): // a protobuf's field 1, the IR version
		return ONNX, nil
	case jsonObject.Match(start):
		return JSON, nil
	}
	return Unknown, nil
}
