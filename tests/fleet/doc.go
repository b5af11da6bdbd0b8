// Package fleet tests nodes and hosts together on real NATS servers, with a tap
// on each connection that can cut, hold or drop exactly one message.
package fleet
