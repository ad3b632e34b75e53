// Package pages gives tests memory that can be made to fault. A failure is a panic.
package pages

// Access is what may be done with a page.
type Access int

// The kinds of access.
const (
	None Access = iota
	Read
	ReadWrite
)

func must(err error) {
	if err != nil {
		panic(err)
	}
}
