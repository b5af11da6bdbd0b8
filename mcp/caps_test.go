package mcp

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/support/plainjson"
	"github.com/fabricfleet/fabric/internal/testkit/mcptest"
)

func TestCapsAreReadAsPeopleWriteThem(t *testing.T) {
	const want = "[at most 3 calls within 7 days, or else a person must approve the sum of /cents at most 0.3]"
	for _, text := range []string{
		`{"mcpServers": {}, "fabric": {"caps": [{"tool": "a", "calls": 3, "within": "7d", "over": "approve"}, {"tool": "a", "sum": "/cents", "max": 0.3}]}}`,
		"\ufeff{\"servers\": {},\r\n\"fabric.caps\": [{\"Tool\": \" a\", \"CALLS\": 3, \"within\": \"168H\", \"over\": \"Approve\", \"max\": null}, // Why.\r\n" +
			`{"tool": "a", "sum": "/cents", "max": "0.30", "within": "", "_note": 1},]}`,
		"[mcp_servers]\n[[fabric.caps]]\ntool = 'a'\ncalls = 3\nwithin = '7d'\nover = 'approve'\n[[fabric.caps]]\ntool = 'a'\nsum = '/cents'\nmax = 0.3\n",
		`{"projects": {"/elsewhere": {"mcpServers": {}, "fabric": {"caps": [{"tool": "a", "calls": 3, "within": "7d", "over": "approve"}, {"tool": "a", "sum": "/cents", "max": 0.3}]}}}}`,
	} {
		config, err := ParseConfig([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		equal(t, fmt.Sprint(config.caps), want)
	}
}

func TestAMistakeInACapIsNamed(t *testing.T) {
	for list, want := range map[string]string{
		`{"tool": "a", "calls": 1}`: "must be a list",
		`["a"]`:                     `cap 1: it must name its "tool"`,
		`[{"tool": "a", "calls": 1}, {"tool": "a"}]`:      "cap 2: it must have exactly one of",
		`[{"tool": "a", "calls": 1.5}]`:                   `"calls" must be a whole number`,
		`[{"tool": "a", "calls": 1, "calls": 2}]`:         "remove one",
		`[{"tool": "a", "sum": "/c"}]`:                    `it needs a "max"`,
		`[{"tool": "a", "sum": "/c", "max": "$50"}]`:      `"max" must be a number`,
		`[{"tool": "a", "sum": "cents", "max": 1}]`:       `such as "/cents"`,
		`[{"tool": "a", "calls": 1, "window": "1d"}]`:     `unknown key "window"`,
		`[{"tool": "a", "calls": 1, "within": 24}]`:       `"within" must be a duration`,
		`[{"tool": "a", "calls": 1, "within": "0s"}]`:     `"within" must be a duration`,
		`[{"tool": "a", "calls": 1, "within": "1 week"}]`: `"within" must be a duration`,
		`[{"tool": "a", "calls": 1, "over": "ask"}]`:      `"over" must be "approve"`,
	} {
		_, err := ParseConfig([]byte(`{"mcpServers": {}, "fabric": {"caps": ` + list + `}}`))
		contains(t, fmt.Sprint(err), want)
		config, _ := ParseConfig([]byte(`{"mcpServers": {"s": {"command": "x", "fabric": {"caps": ` + list + `}}}}`))
		contains(t, fmt.Sprint(config.servers[0].unusable), want)
	}
	for _, text := range []string{`{"mcpServers": {}, "caps": []}`, `{"mcpServers": {"fabric": {"caps": []}}}`} {
		_, err := ParseConfig([]byte(text))
		contains(t, fmt.Sprint(err), `"caps" has no effect here`)
	}
}

func TestACapFindsItsToolOrHoldsEveryEffect(t *testing.T) {
	for _, c := range []struct{ inFile, inEntry, capped, problem string }{
		{"my-shop_pay", "read", "my-shop_read my-shop_pay", ""},
		{"my_shop_pay", "MY_SHOP_GROW", "my-shop_pay my-shop_grow", ""},
		{"down_pay", "dump", "", ""},
		{"off_pay", "pay", "my-shop_pay", ""},
		{"pay", "grow", "my-shop_grow", `a cap names "pay", but no such tool is granted; the closest: my-shop_pay`},
		{"down_pay", "pya", "", `a cap names "pya", but no such tool is granted; the closest: pay`},
	} {
		caps := func(tool string) []object { return []object{{"tool": tool, "calls": 1}} }
		config, err := ParseConfig(plainjson.MustMarshal(object{"fabric": object{"caps": caps(c.inFile)}, "mcpServers": object{
			"my-shop": newFake(t).Entry(mcptest.Plain, object{"fabric": object{"caps": caps(c.inEntry), "hidden": "dump"}}),
			"down":    object{"command": "fabric-test-no-such-command", "fabric": object{"caps": caps("anything")}},
			"off":     object{"command": "x", "disabled": true},
		}}))
		if err != nil {
			t.Fatal(err)
		}
		servers := Start(config, Options{})
		t.Cleanup(servers.Close)
		if err := servers.Wait(t.Context(), ""); err != nil {
			t.Fatal(err)
		}
		var capped []string
		for _, tool := range servers.Tools() {
			if tool.Caps != nil {
				capped = append(capped, tool.Name)
			}
			if tool.NeedsApproval != (c.problem != "" && !tool.Repeatable) {
				t.Errorf("%+v: %s has NeedsApproval %t", c, tool.Name, tool.NeedsApproval)
			}
		}
		equal(t, strings.Join(capped, " "), c.capped)
		if err := servers.CheckCaps(); (err == nil) != (c.problem == "") || !strings.Contains(fmt.Sprint(err), c.problem) {
			t.Errorf("%+v: %v", c, err)
		}
		if err := (host.Config{Tools: servers.Tools()}).Check(); err != nil {
			t.Error(err)
		}
	}
}
