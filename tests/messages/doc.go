// Package messages fuzzes what a node and a host receive, over a real NATS
// server. Plain go test runs only the seeds.
package messages
