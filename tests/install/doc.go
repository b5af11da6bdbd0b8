// Package install tests each way to get Fabric, from outside the checkout. Its
// tests have the build tag external, and need git and docker-compose.
//
// They build with -trimpath and without cgo, as a release does. With
// -trimpath in GOFLAGS and CGO_ENABLED=0, the other tests share those compiled packages.
package install
