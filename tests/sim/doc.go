// Package sim runs a whole fleet in one goroutine, from one seed, on the state
// machines that production runs: packages owner, hostlink, placement and hostcalls.
// Only their drivers, NATS and the engine are made up here.
//
// After every step it checks safety against its own record of what the tools did,
// and once the faults stop it checks that every run ends (checks_test.go). A failure
// names its seed, and -seed prints that seed's trace. The scenarios in testdata are
// scripts with their expected traces, which -update rewrites.
package sim
