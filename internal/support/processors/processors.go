// Package processors tells the machine's cores apart from the Go scheduler's slots.
package processors

import (
	"os"
	"runtime"
)

// Cores is how many cores the process may use.
var Cores = runtime.GOMAXPROCS(0)

// syncSlots is how many syncs to disk can wait without keeping a core idle. More would only
// have busy threads preempt each other.
const syncSlots = 2

// MakeRoomForSyncs adds slots to the scheduler, unless GOMAXPROCS is set. A thread
// that syncs a file keeps its slot until the runtime notices, which takes about as
// long as the sync, so on a small machine a few of them would stop everything else.
func MakeRoomForSyncs() {
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(Cores + syncSlots)
	}
}
