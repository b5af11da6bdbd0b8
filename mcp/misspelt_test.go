package mcp

import (
	"fmt"
	"testing"
)

func TestASlipInTheKeyFabricIsReported(t *testing.T) {
	for key, slip := range map[string]bool{"fabirc": true, "Fabrik": true, "fabrc": true, "fabrics": true, "_fabirc": false, "metric": false} {
		setting := fmt.Sprintf(`%q: {"hidden": ["pay"]}`, key)
		_, atTop := ParseConfig([]byte(`{"servers": {"fabrik": {"command": "x"}}, ` + setting + `}`))
		inEntry := must(ParseConfig([]byte(`{"fabrik": {"command": "x", ` + setting + `}}`))).servers[0].unusable
		for _, err := range []error{atTop, inEntry} {
			if slip {
				contains(t, fmt.Sprint(err), key, `write "fabric"`)
			} else {
				equal(t, err, nil)
			}
		}
	}
}
