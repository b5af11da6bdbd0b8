package globals

import "fmt"

// Call runs a host function for a module or the prelude. Its result depends on
// its arguments alone, and an argument too large to handle quickly is an error.
func Call(fn, arg string) (string, error) {
	switch fn {
	case "url":
		return parseURL(arg)
	case "compare":
		return compareTexts(arg)
	case "date":
		return parseDate(arg), nil
	case "zone":
		return canonicalZone(arg)
	case "zoneAt":
		return zoneAt(arg)
	case "digest":
		return continueDigest(arg)
	default:
		return "", fmt.Errorf("no host function is named %q", fn)
	}
}
