// Package chaos kills, pauses and cuts off the real processes of a fleet under
// load, and checks every run against a ledger that the tools keep themselves.
// docs/reliability.md says how to run the long form.
package chaos
