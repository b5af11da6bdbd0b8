// Package tenants_test checks, on real NATS servers, that the accounts written
// by `fabric tenant` carry the whole protocol and keep tenants apart.
package tenants_test
