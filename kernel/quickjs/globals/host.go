package globals

import "fmt"

// Call runs a host function for a module. Its result depends on its arguments alone.
func Call(fn, _ string) (string, error) {
	return "", fmt.Errorf("no host function is named %q", fn)
}
