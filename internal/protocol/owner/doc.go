// Package owner decides everything that happens to one run while a node owns it.
// It opens no connection, reads no clock, takes no lock and starts no goroutine.
// Its caller gives it inputs and performs the Work that it returns; package
// actors does that for a node, and tests/sim for a simulated fleet.
//
// # One writer
//
// The journal is the run's only state. Every append names the commit that it
// follows, so of two nodes that both think they own a run, only one can append.
// A new owner appends before it does anything else (claim, in start.go). The old
// owner's next append then fails, and it leaves. A lease only decides who tries.
//
// # Stored before it leaves
//
// No call, reply, confirmation or announcement leaves until everything that led
// to it is stored. They wait in the Run, and release (writer.go) lets them go
// once the commit is acknowledged. So whatever anyone outside has seen, the next
// owner finds in the journal, and its replay of the program arrives at the same place.
// The program itself may see a result first, since it can reach nothing: if the commit
// fails, the guest is thrown away. The one exception is a tool that its host has marked
// for reading ahead (readsAhead, in calls.go), which is never an effect.
//
// # Why an effect runs at most once
//
//  1. An attempt at an effect is sent only after its intent is stored. The intent
//     names one host process, and a start-by time on that process's own clock
//     (dispatch, in calls.go).
//  2. That process starts the attempt only before the start-by time. It remembers
//     the call until that time has passed and the result is confirmed as stored
//     (package hostcalls). So a copy of the message that comes early finds the
//     memory, and one that comes late is refused. Any owner may therefore send a
//     stored attempt again, unchanged.
//  3. A further attempt needs that process's firm answer that the last one never
//     started and never will, which is stored as a void or an approval (retry, in
//     answers.go). The ledger refuses any other second intent.
//  4. If the process is gone, nobody can give that answer. Another process may be
//     asked to recover the result from the tool's own records, which is no attempt
//     to run it (reassign, in hosts.go). Failing that, the run ends as interrupted.
//  5. The outcome is stored only when each attempt has been answered or its start-by
//     time has passed (windDown, in ending.go). So nothing starts after it.
//
// A continuation sends nothing until it is stored as its predecessor's one successor
// (chain.go), and package repair keeps it from sending what its chain has already done.
//
// # Why every run ends
//
// A run without an outcome always has a message in one of two queues, which is
// offered to some node until the run has moved on (package placement). Then:
//
//  1. While the program computes or a host works for it, the meter runs, and the
//     run ends at its timeout (checkTime, in ending.go).
//  2. While it can only wait for a host, a decision or its engine, it is parked with
//     an expiry. At the expiry it ends, or the call is denied (park.go).
//     A sleep or a wait for an event parks it in the same way, and together they may
//     take only the time that its host has granted (waits.go).
//  3. While it waits for memory, it keeps its place in a line that always moves, and
//     each wait at least adds a quarter to what it is given (evict, in program.go).
//  4. Each fault of its own, and each owner that dies under it, is counted in the
//     journal, and it ends at a bound (leaving.go). Only a drain and an outage
//     of the store are free, since they are not the run's doing.
package owner
