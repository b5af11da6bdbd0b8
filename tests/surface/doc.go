// Package surface records the names that a release promises to keep: the Go
// API, flags, subjects, JSON fields, metrics and routes. Each is a line of a
// file in testdata, and the test fails if one is gone.
//
// "go test ./tests/surface -update" records new ones. It never drops a line.
package surface
