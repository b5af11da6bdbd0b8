package globals

import "fmt"

// Call runs a host function for a module. Its result depends on its arguments
// alone, and an argument too large to handle quickly is an error.
func Call(fn, arg string) (string, error) {
	switch fn {
	case "url":
		return parseURL(arg)
	case "compare":
		return compareTexts(arg)
	default:
		return "", fmt.Errorf("no host function is named %q", fn)
	}
}
