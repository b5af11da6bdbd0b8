// Package upgrade_test runs the released commit beside this one: its stores, its
// nodes and its hosts. The tests are tagged external, since they need git and the
// repository's history.
package upgrade_test
