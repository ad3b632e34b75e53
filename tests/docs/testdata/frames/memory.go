package frame

import "github.com/rnnshim/rnnshim/device"

func _(bytes int) error {
	/* FRAGMENT */
	return nil
}
