package cluster

import (
	"strings"
	"testing"

	"github.com/fabricfleet/fabric/internal/protocol/wire"
)

func TestAToolNameIsUpTo200PrintableCharacters(t *testing.T) {
	for name, valid := range map[string]bool{
		strings.Repeat("é", 200): true,
		strings.Repeat("e", 201): false,
		"exec\n":                 false,
		"exec\u202e":             false,
		"":                       false,
	} {
		submit := wire.Submit{ID: "run", Host: wire.Host{Instance: "host"}}
		submit.Settings.ToolName = name
		if err := new(Node).checkSubmission(&submit); (err == nil) != valid {
			t.Errorf("%q: %v", name, err)
		}
	}
}
