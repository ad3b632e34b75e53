// Package ownership tests the rules of docs/ownership.md through the Go API: by
// example, against a model, and from many goroutines.
package ownership
