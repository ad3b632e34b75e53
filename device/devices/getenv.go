//go:build !cuda

package devices

import "os"

func getenv(name string) string { return os.Getenv(name) }
