//go:build !linux && !darwin

package host

import "time"

var processStart = time.Now()

// uptimeMS is Go's monotonic clock, which counts suspended time on Windows.
func uptimeMS() int64 { return time.Since(processStart).Milliseconds() }
