// Package record compares the public interface with what the files in api/ say
// was released. A file has one fact on each line, so a change is a line lost.
package record

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/tests/facetest"
)

var shouldAdd = flag.Bool("record", false, "add what is new to the files in api/")

// Dir holds the record.
var Dir = filepath.Join(facetest.Root, "api")

// Check fails the test unless the named file has exactly these facts. Under
// -record it adds the new ones, but never removes any.
func Check(t *testing.T, name string, facts []string) {
	t.Helper()
	require.NotEmpty(t, facts)
	if err := reconcile(filepath.Join(Dir, name), facts, *shouldAdd); err != nil {
		t.Error(err)
	}
}

func reconcile(path string, facts []string, shouldAdd bool) error {
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	recorded := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
	facts = slices.Compact(slices.Sorted(slices.Values(facts)))
	lost, added := without(recorded, facts), without(facts, recorded)
	switch {
	case len(lost) > 0:
		return fmt.Errorf("%s: what was released has been removed or changed, which breaks programs that use it; restore it\n%s%s",
			path, listed("- ", lost), listed("+ ", added))
	case len(added) == 0:
		return nil
	case shouldAdd:
		return os.WriteFile(path, []byte(listed("", facts)), 0o666)
	}
	return fmt.Errorf("%s: these are additions, which break nothing; if they are to be kept for good, run make record\n%s", path, listed("+ ", added))
}

func without(lines, others []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
}

func listed(prefix string, lines []string) string {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(prefix + line + "\n")
	}
	return text.String()
}
