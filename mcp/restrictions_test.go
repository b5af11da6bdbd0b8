package mcp

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
)

// grantsOf starts a config, and says which of pay and read it grants. A "?" marks one that needs approval.
func grantsOf(t *testing.T, text string) string {
	t.Helper()
	config, err := ParseConfig([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	servers := Start(config, Options{})
	defer servers.Close()
	if err := servers.Wait(t.Context(), ""); err != nil || servers.Problems() != nil {
		t.Fatal(err, servers.Problems())
	}
	var granted []string
	for _, tool := range servers.Tools() {
		if name := strings.TrimPrefix(tool.Name, "my.shop_"); name == "pay" || name == "read" {
			granted = append(granted, name+map[bool]string{true: "?"}[tool.NeedsApproval])
		}
	}
	return strings.Join(granted, " ")
}

func TestWhatAClientForbidsIsNotGranted(t *testing.T) {
	entry, _ := json.Marshal(serveHTTP(t, newFake(t), false).entry())
	cwd, _ := os.Getwd()
	here, _ := json.Marshal(cwd)
	for _, test := range []struct{ file, entry, want string }{
		{want: "read pay"},
		{file: `"mcp": {"excluded": ["my.shop"]}`},
		{file: `"mcp": {"allowed": ["other"]}`},
		{file: `"mcp": {"allowed": ["my.shop"], "excluded": ["other"]}`, want: "read pay"},
		{file: `"excludeMCPServers": ["my.shop"]`},
		{file: `"tools": {"exclude": ["pay"], "sandbox": false}`, want: "read"},
		{file: `"excludeTools": ["my.shop__pay"]`, want: "read"},
		{file: `"disabledMcpServers": ["my.shop"]`},
		{file: `"deniedMcpServers": [{"serverName": "my.shop"}]`},
		{file: `"projects": {HERE: {"disabledMcpServers": ["my.shop"]}}`},
		{file: `"projects": {"/elsewhere": {"disabledMcpServers": ["my.shop"]}}`},
		{file: `"projects": {HERE: {}, "/elsewhere": {"disabledMcpServers": ["my.shop"]}}`, want: "read pay"},
		{file: `"permissions": {"deny": ["Read", "mcp__my_shop__pay"]}`, want: "read"},
		{file: `"permissions": {"deny": ["mcp__my_shop"]}`},
		{file: `"permissions": {"ask": ["mcp__my_shop__p*"]}`, want: "read pay?"},
		{file: `"tools": {"my.shop*": false, "my.shop_read": true}`, want: "read"},
		{file: `"permission": {"*": "ask", "my_shop_pay": "deny"}`, want: "read?"},
		{file: `"amp.tools.disable": ["pay"]`, want: "read"},
		{file: `"permission": {"my_shop_pa?": "deny"}`, want: "read"},
		{file: `"amp.permissions": [{"tool": "mcp__my_shop__read", "action": "allow"}, {"tool": "mcp__*", "action": "reject"}]`, want: "read"},
		{file: `"amp.permissions": [{"tool": "*pay", "matches": {"id": "a"}, "action": "allow"}, {"tool": "*pay", "action": "ask"}]`, want: "read pay?"},
		{file: `"agent": {"tool_permissions": {"tools": {"mcp:my.shop:pay": {"default": "deny"}, "mcp:my.shop:read": {"default": "confirm"}}}}`, want: "read?"},
		{entry: `"default_tools_approval_mode": "prompt"`, want: "read? pay?"},
		{entry: `"default_tools_approval_mode": "approve"`, want: "read pay"},
		{entry: `"tools": ["read"]`, want: "read"},
		{entry: `"tools": "echo, read"`, want: "read"},
		{entry: `"tools": ["*"]`, want: "read pay"},
		{entry: `"tools": []`},
		{entry: `"tools": {"pay": {"enabled": false}}`, want: "read"},
		{entry: `"enabled_tools": ["read", "pay"], "disabled_tools": ["pay"]`, want: "read"},
		{entry: `"includeTools": ["read"], "allowedTools": ["pay"]`},
		{entry: `"blockedTools": ["pay"]`, want: "read"},
		{entry: `"tool_configuration": {"allowed_tools": ["read"]}`, want: "read"},
		{entry: `"isActive": false`},
		{entry: `"\u200bExcludeTools\u00a0": [" PAY "]`, want: "read"},
	} {
		text := fmt.Sprintf(`{"mcpServers": {"my.shop": %s, %s}}, %s}`, entry[:len(entry)-1], test.entry, strings.ReplaceAll(test.file, "HERE", string(here)))
		if got := grantsOf(t, text); got != test.want {
			t.Errorf("%s%s grants %q, want %q", test.file, test.entry, got, test.want)
		}
	}
}

func TestCodexsEnabledToolsHoldInItsOwnFile(t *testing.T) {
	server := serveHTTP(t, newFake(t), false)
	equal(t, grantsOf(t, fmt.Sprintf("[mcp_servers.'my.shop']\nurl = %q\nbearer_token = 'key'\nenabled_tools = ['read']\n", server.URL)), "read")
}
