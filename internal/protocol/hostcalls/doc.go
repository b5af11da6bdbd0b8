// Package hostcalls is what one host process knows of calls, and decides which
// of them may start. It does no I/O, reads no clock, takes no lock and starts no
// goroutine, so the same inputs always give the same Work. Times are
// milliseconds on the host's own monotonic clock.
//
// # An effect starts at most once
//
// A node may send a call any number of times, and any copy may arrive late. Each
// names a start-by time. The Memory starts an attempt only before that time, and
// remembers the call until the time has passed and the journal is known to hold
// its result. So an early copy finds the first result, and a late one is refused.
//
// The answers "not-started", "needs-approval" and "unserved" are firm: that
// attempt has not started and never will, so the node may make another. When the
// Memory is full and must drop a call early, it answers "unknown" for every
// attempt that could have been that call's.
//
// # A journal that goes back
//
// All that relies on the journal keeping what it has stored. So the Memory also
// keeps a history of each run, for as long as the run lives and an hour after:
// which call numbers were repeatable, and which were effects that started. In a
// sound journal a number means one call for good. If a number that started comes
// again, or an earlier one changes its kind, the journal has gone back or has
// begun afresh. From then on every new effect of that run is answered "unknown",
// which ends it, since the same payment may now have another number.
//
// # Driving it
//
// Give every wire.Call to Receive. If the Work names an attempt to check, run the
// grants, the schema and the hooks, and give their verdict to Checked. If that
// Work names an attempt to start, run the tool, or its recovery function if the
// call's mode asks for it, and give its ending to Finished. Each of those is owed
// exactly once, even for an attempt that has been signalled to stop.
//
// Give a Ping's keys to Confirm, and call Tick and QuietRuns about once a second.
package hostcalls
