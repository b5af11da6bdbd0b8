package host

import (
	"context"
	"encoding/json"
	"os/exec"
	"strings"
	"testing"
	"time"
)

type tree struct {
	Children []tree `json:"children"`
}

func TestBadConfigFailsAtSetUp(t *testing.T) {
	limits := func(change func(*Limits)) Config {
		config := Config{Limits: DefaultLimits()}
		change(config.Limits)
		return config
	}
	provider := func(name, action string) Config {
		return Config{Providers: []Provider{{Name: name, Actions: []Tool{says(action, "")}}}}
	}
	for want, config := range map[string]Config{
		"not 0s":             limits(func(l *Limits) { l.Timeout = 0 }),
		"not 1.5ms":          limits(func(l *Limits) { l.Timeout = 1500 * time.Microsecond }),
		"MemoryLimitBytes":   limits(func(l *Limits) { l.MemoryLimitBytes = -1 }),
		"MaxLogChars":        limits(func(l *Limits) { l.MaxLogChars = 0 }),
		"MaxResultChars":     limits(func(l *Limits) { l.MaxResultChars = 0 }),
		"MaxArgumentBytes":   limits(func(l *Limits) { l.MaxArgumentBytes = 0 }),
		"SectionTokenBudget": limits(func(l *Limits) { l.SectionTokenBudget = 0 }),
		"mine: the tenant":   {Name: "mine", Tenant: "a.b"},
		"the pool":           {Pool: "*"},
		"the tool name":      {ToolName: "run it"},
		"hook 1":             {Hooks: []Hook{nil}},
		`"Notes"`:            provider("Notes", "add"),
		`"console"`:          provider("console", "add"),
		`"class"`:            provider("class", "add"),
		`"add-one"`:          provider("notes", "add-one"),
		`"twin"`:             {Tools: []Tool{says("twin", ""), says("twin", "")}},
		"be read ahead":      {Tools: []Tool{Func("a", "", echoOrder, ReadAhead(), NeedsApproval())}},
		`"notes.a" needs`:    {Providers: []Provider{{Name: "notes", Actions: []Tool{Func("a", "", echoOrder, ReadAhead(), NeedsApproval())}}}},
		"no function":        {Tools: []Tool{{Name: "a"}}},
		"a struct or a map":  {Tools: []Tool{Func("a", "", func(context.Context, int) (string, error) { return "", nil })}},
		"set the schema":     {Tools: []Tool{Func("a", "", func(context.Context, struct{}) (tree, error) { return tree{}, nil })}},
	} {
		if err := config.Check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	if _, err := New(nil, Config{}); err == nil {
		t.Error("a host was made without a connection")
	}
}

func TestEmptyConfigGetsTheDefaults(t *testing.T) {
	same(t, *DefaultLimits(), Limits{30 * time.Second, 67108864, 20000, 40000, 262144, 3000})
	same(t, strings.HasPrefix(Engine(), "quickjs-"), true)
	same(t, stockTiming.acknowledge, 15*time.Second)
}

func TestSchemasFollowTheTypes(t *testing.T) {
	same(t, string(Func("a", "", echoOrder).InputSchema),
		`{"type":"object","properties":{"cents":{"type":"integer","description":"the amount"},"tags":{"type":["null","array"],"items":{"type":"string"}}},"required":["cents"],"additionalProperties":false}`)
	same(t, len(says("a", "").OutputSchema), 0)

	loose := Func("a", "", func(context.Context, *struct {
		Blob []byte
		Any  json.RawMessage
	}) (any, error) {
		return nil, nil
	})
	same(t, string(loose.OutputSchema), "{}")
	same(t, compile(loose.InputSchema).problem([]byte(`{"Blob":"AQID","Any":{"a":1}}`)), "")

	recursive := Func("a", "", func(context.Context, tree) (string, error) { return "", nil })
	recursive.InputSchema = []byte(`{"type":"object"}`)
	must(t, Config{Tools: []Tool{recursive}}.Check())
}

func TestSectionDeclaresOnlyWhatIsGranted(t *testing.T) {
	tools := []Tool{says("alpha", ""), says("beta", ""), says("gamma", "", Deferred())}
	for want, allowlist := range map[string][]string{"alpha beta": nil, "beta": {"beta", "missing"}, "": {}} {
		text, err := Config{Tools: tools, Allowlist: allowlist}.Section()
		must(t, err)
		for _, tool := range tools {
			same(t, strings.Contains(text, tool.Name+"("), strings.Contains(want, tool.Name))
		}
	}
}

func TestAllowlistDigestIgnoresOrder(t *testing.T) {
	digest := func(allowlist []string) string {
		return (&Config{Allowlist: allowlist, Limits: DefaultLimits()}).settings().Allowlist
	}
	same(t, digest([]string{"b", "a", "b"}), digest([]string{"a", "b"}))
	same(t, digest(nil), "")
	same(t, digest([]string{}), "4f53cda18c2baa0c0354bb5f9a3ecbe5ed12ab4d8e11ba873c2f11161202b945")
}

func TestInputSetsOnlyCodeAndPayloads(t *testing.T) {
	input := []byte(`{"code":"1","payloads":{"a":"b"},"ID":"x","Scope":{"admin":"yes"},"conversation":"c"}`)
	parsed, err := ParseInput(input)
	must(t, err)
	var decoded Program
	must(t, json.Unmarshal(input, &decoded))
	for _, program := range []Program{parsed, decoded} {
		same(t, program.Code+program.Payloads["a"]+program.ID+program.Conversation+program.Scope["admin"], "1b")
	}
	for _, bad := range []string{``, `null`, `{}`, `{"code":1}`, `{"code":"","payloads":{"a":1}}`} {
		if _, err := ParseInput([]byte(bad)); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}

func TestLinksNoEngineOrServer(t *testing.T) {
	deps, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()
	must(t, err)
	for _, heavy := range []string{"wazero", "esbuild", "nats-server", "protoactor", "otel/sdk"} {
		if strings.Contains(string(deps), heavy) {
			t.Errorf("the SDK links %s", heavy)
		}
	}
}
