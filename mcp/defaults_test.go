package mcp

import "testing"

func TestAPropertyWithADefaultIsNotRequired(t *testing.T) {
	equal(t, string(optionalDefaults([]byte(
		`{"required":["type","url"],"properties":{"type":{"default":"png"},"url":{"maximum":9007199254740993},`+
			`"clips":{"items":{"required":["x"],"properties":{"x":{"default":0}}}}}}`))),
		`{"properties":{"clips":{"items":{"properties":{"x":{"default":0}},"required":[]}},`+
			`"type":{"default":"png"},"url":{"maximum":9007199254740993}},"required":["url"]}`)
	const untouched = `{"required": ["default"], "properties": {"default": {}}}`
	equal(t, string(optionalDefaults([]byte(untouched))), untouched)
}
