package boundary

import (
	"bytes"
	"strings"

	"github.com/rnnshim/rnnshim/internal/basics/raw"
	"github.com/rnnshim/rnnshim/status"
)

// maxStringBytes is where reading a string stops.
const maxStringBytes = 4096

// String is a const char*.
type String struct{ Pointer }

// Read copies the string. NULL gives "".
func (p String) Read() (string, error) {
	var text []byte
	// A page at a time, since the one after the terminator may not be mapped.
	for rest := p.Pointer; !p.IsNull() && len(text) < maxStringBytes; {
		if rest.probe(1, reading) != nil {
			return "", p.fault(reading)
		}
		page := raw.Slice[byte](rest.Addr, pageBytes-int(rest.Addr%pageBytes))
		part, _, ended := bytes.Cut(page, []byte{0})
		if text = append(text, part...); ended {
			break
		}
		rest.Addr = rest.Addr.Plus(len(page))
	}
	return string(text), nil
}

// ReadWhole is Read for a string that must not be cut short.
func (p String) ReadWhole() (string, error) {
	text, err := p.Read()
	if len(text) >= maxStringBytes {
		return "", status.BadParameter.Errorf("%s has %d bytes or more, want fewer", p.Name, maxStringBytes)
	}
	return text, err
}

// SetText fills a char array with as much of text as fits before a terminator.
func SetText(field []byte, text string) {
	text = strings.ToValidUTF8(text[:min(len(text), len(field)-1)], "")
	clear(field[copy(field, text):])
}
