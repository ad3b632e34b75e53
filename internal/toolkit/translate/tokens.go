package translate

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// place is a line of a file that the preprocessor has read.
type place struct {
	file string // quoted, as in a line marker
	line int
}

func (p place) path() string {
	if name, err := strconv.Unquote(p.file); err == nil {
		return name
	}
	return strings.Trim(p.file, `"`)
}

// Error is a fault in the program. It reads as a compiler's does.
type Error struct {
	File    string
	Line    int
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d: error: %s", e.File, e.Line, e.Message) }

func (p place) errorf(format string, args ...any) error {
	return &Error{p.path(), p.line, fmt.Sprintf(format, args...)}
}

type token struct {
	text    string
	offset  int
	row     int
	partner int // of a bracket
}

// row is a line of the preprocessor's output that is neither blank nor a line marker.
type row struct {
	place
	text         string
	system       bool
	first, limit int // its tokens; a #pragma has none
}

// unit is a preprocessed file.
type unit struct {
	source string
	tokens []token
	rows   []row
	edits  map[int]*edit
}

var lineMarker = regexp.MustCompile(`^#(?:line)? (\d+) ("(?:[^"\\]|\\.)*")(.*)`)

func scan(source string) (*unit, error) {
	u := &unit{source: source, edits: map[int]*edit{}}
	at, system := place{`"<input>"`, 1}, false
	for start := 0; start < len(source); {
		first := len(u.tokens)
		end := u.scanRow(start)
		text := source[start:end]
		start = end + 1
		if strings.HasPrefix(text, "#") {
			if m := lineMarker.FindStringSubmatch(text); m != nil {
				at.line, _ = strconv.Atoi(m[1])
				at.file, system = m[2], strings.Contains(m[3], "3")
				continue
			}
		}
		if len(u.tokens) > first || strings.TrimSpace(text) != "" { // a space beyond ASCII is a token
			u.rows = append(u.rows, row{at, text, system, first, len(u.tokens)})
		}
		at.line += 1 + strings.Count(text, "\n")
	}
	return u, u.pairBrackets()
}

// scanRow adds a row's tokens, and gives its end. Only a raw string goes on past a line's.
func (u *unit) scanRow(i int) int {
	s := u.source
	if line, _, _ := strings.Cut(s[i:], "\n"); strings.HasPrefix(strings.TrimLeft(line, " \t"), "#") {
		return i + len(line)
	}
	for i < len(s) && s[i] != '\n' {
		if s[i] <= ' ' {
			i++
			continue
		}
		text := s[i : i+tokenLength(s[i:])]
		u.tokens = append(u.tokens, token{text: text, offset: i, row: len(u.rows)})
		i += len(text)
	}
	return i
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func inWord(c byte) bool {
	return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' || c == '$' || c >= 0x80
}

func isWord(text string) bool {
	return text != "" && inWord(text[0]) && !isDigit(text[0]) && inWord(text[len(text)-1])
}

// tokenLength keeps each < and > apart, since only their context says what they are.
func tokenLength(s string) int {
	n := 1
	switch {
	case s[0] == '"' || s[0] == '\'':
		for ; n < len(s) && s[n] != s[0] && s[n] != '\n'; n++ {
			if s[n] == '\\' {
				n++
			}
		}
		if n < len(s) && s[n] == s[0] {
			n++
		}
		return min(n, len(s))
	case inWord(s[0]):
		for n < len(s) && (inWord(s[n]) || isDigit(s[0]) && (s[n] == '.' || s[n] == '\'')) {
			n++
		}
		if strings.HasPrefix(s[n:], `"`) && among(s[:n], "R", "LR", "uR", "UR", "u8R") {
			delimiter, _, _ := strings.Cut(s[n+1:], "(")
			if end := strings.Index(s[n:], ")"+delimiter+`"`); end >= 0 {
				n += end + len(delimiter) + 2
			}
		}
	case strings.HasPrefix(s, "::"), strings.HasPrefix(s, "->"), len(s) > 1 && s[1] == '=' && strings.ContainsAny(s[:1], "=!<>+-*/%&|^"):
		n = 2
	}
	return n
}

func (u *unit) pairBrackets() error {
	var open []int
	for i, t := range u.tokens {
		switch t.text {
		case "(", "[", "{":
			open = append(open, i)
		case ")", "]", "}":
			if len(open) == 0 {
				return u.place(i).errorf("this %s closes nothing", t.text)
			}
			partner := open[len(open)-1]
			if !among(u.text(partner)+t.text, "()", "[]", "{}") {
				return u.place(i).errorf("this %s does not match the %s at line %d", t.text, u.text(partner), u.place(partner).line)
			}
			open, u.tokens[i].partner, u.tokens[partner].partner = open[:len(open)-1], partner, i
		}
	}
	if len(open) > 0 {
		last := open[len(open)-1]
		return u.place(last).errorf("this %s is never closed", u.text(last))
	}
	return nil
}

func among(text string, choices ...string) bool { return slices.Contains(choices, text) }

// text gives "" outside the file.
func (u *unit) text(i int) string {
	if i < 0 || i >= len(u.tokens) {
		return ""
	}
	return u.tokens[i].text
}

func (u *unit) is(i int, choices ...string) bool { return among(u.text(i), choices...) }

func (u *unit) place(i int) place { return u.rows[u.tokens[i].row].place }

func (u *unit) partner(i int) int { return u.tokens[i].partner }

// next gives the token after this one, or after the brackets that it opens.
func (u *unit) next(i int) int {
	if u.is(i, "(", "[", "{") {
		i = u.partner(i)
	}
	return i + 1
}

// find gives the first of the choices from one token up to another, outside brackets, or else that limit.
func (u *unit) find(i, limit int, choices ...string) int {
	for i < limit && !u.is(i, choices...) {
		i = u.next(i)
	}
	return min(i, limit)
}

// contains also looks inside brackets.
func (u *unit) contains(first, limit int, choices ...string) bool {
	return slices.ContainsFunc(u.tokens[first:limit], func(t token) bool { return among(t.text, choices...) })
}
