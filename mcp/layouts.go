package mcp

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/fabricfleet/fabric/host"
)

// layouts says what each client keeps where in its file. Keys are compared in
// any letter case, and without "_" and "-". The settings of one server are in
// rawEntry.keys, and its restrictions in entryRestrictions.
var layouts = []place{
	{"mcpServers", serverList},                        // Most clients; Codex's mcp_servers
	{"servers", serverList},                           // VS Code
	{"mcp.servers", serverList},                       // VS Code's settings
	{"settings.mcp.servers", serverList},              // VS Code's workspaces
	{"customizations.vscode.mcp.servers", serverList}, // Dev containers
	{"context_servers", serverList},                   // Zed
	{"amp.mcpServers", serverList},                    // Amp
	{"mcp", serversAmongSettings},                     // opencode, Crush

	{"mcp.allowed", onlyServers},           // Gemini CLI, Qwen Code
	{"mcp.excluded", notServers},           // The same
	{"allowMCPServers", onlyServers},       // The same, earlier
	{"excludeMCPServers", notServers},      // The same
	{"allowedMcpServers", onlyServers},     // Claude Code
	{"deniedMcpServers", notServers},       // The same
	{"disabledMcpServers", notServers},     // The same
	{"disabledMcpjsonServers", notServers}, // The same
	{"disabledServers", notServers},        // Others

	{"tools.exclude", toolList(deny, geminiNames)},
	{"excludeTools", toolList(deny, geminiNames)},
	{"permissions.deny", toolList(deny, claudeNames)},
	{"permissions.ask", toolList(ask, claudeNames)},
	{"disallowedTools", toolList(deny, claudeNames)},
	{"amp.tools.disable", toolList(deny, claudeNames+" {tool}")},
	{"options.disabled_tools", toolList(deny, geminiNames)}, // Crush
	{"tools", toolMap("{server}_{tool}")},                   // opencode
	{"permission", toolMap("{server}_{tool}")},              // The same
	{"amp.permissions", orderedRules(claudeNames + " {tool}")},
	{"agent.tool_permissions.tools", toolMap("mcp:{server}:{tool}")}, // Zed

	{"fabric.caps", fileCaps},
}

// How clients name a server's tool.
const (
	geminiNames = "{tool} {server}__{tool} mcp_{server}_{tool} mcp__{server}__{tool}"
	claudeNames = "mcp__{server}__{tool} mcp__{server}"
)

var (
	// entryRestrictions are the keys of an entry that take tools away.
	entryRestrictions = []struct {
		names string
		read  func(hujson.Value) (steps, error)
	}{
		{"includeTools enabledTools allowedTools availableTools", onlyTools},
		{"excludeTools disabledTools blockedTools disallowedTools deniedTools", notTools},
		{"tools", onlyOrMappedTools},               // A list in Copilot, and an object in Codex and FastMCP
		{"defaultToolsApprovalMode", approvalMode}, // Codex
	}
	// entrySwitches has the value with which each key turns an entry off.
	entrySwitches = map[string]bool{"disabled": true, "enabled": false, "isactive": false}
	// settingGroups are objects in an entry whose keys count as the entry's own.
	settingGroups = []string{"command", "transport", "requestinit", "requestoptions", "toolconfiguration"}
)

type place struct {
	path string
	read func(file *layout, path string, value hujson.Value) error
}

// layout is what a file holds for Fabric, whichever client wrote it.
type layout struct {
	// found is set if the file has a list of servers, even an empty one.
	found     bool
	servers   []member
	elsewhere []skippedEntry
	// Each filter returns why it turns a server off, or nothing.
	filters   []func(server string) string
	toolRules []toolRule
	caps      []host.Cap
}

func readLayout(root hujson.Value, cwd string) (*layout, error) {
	file := &layout{}
	if err := file.read(root); err != nil {
		return nil, err
	}
	if err := checkSpelling(members(root)); err != nil {
		return nil, err
	}
	if err := file.readProjects(root, cwd); err != nil {
		return nil, err
	}
	for _, m := range members(root) {
		if key := foldKey(m.name); (key == "fabric" || key == "requireapproval") && !looksLikeEntry(m) && !holdsOnlyCaps(m) {
			return nil, fmt.Errorf(`%q has no effect here; it belongs in a server's entry, as in "fabric": {"requireApproval": […]}`, m.name)
		}
	}
	if !file.found && slices.ContainsFunc(members(root), looksLikeEntry) { // A Claude plugin's bare map
		_ = serversAmongSettings(file, "", root)
	}
	if !file.found {
		return nil, errors.New(`it has no "mcpServers" or "servers"; expected {"mcpServers": {"name": {"command": "…"}}}`)
	}
	return file, checkCapsPlace(root, file.servers)
}

func (l *layout) read(root hujson.Value) error {
	for _, place := range layouts {
		for _, value := range valuesAt(root, place.path) {
			if err := place.read(l, place.path, value); err != nil {
				return fmt.Errorf("%q %w", place.path, err)
			}
		}
	}
	return nil
}

// readProjects adds what Claude Code keeps for the project that Fabric runs in.
// Outside all of them, nothing says which is meant, so every restriction holds.
func (l *layout) readProjects(root hujson.Value, cwd string) error {
	var projects []member
	for _, value := range valuesAt(root, "projects") {
		projects = append(projects, members(value)...)
	}
	current := nearestProject(projects, cwd)
	for i, project := range projects {
		var own layout
		if i != current && current >= 0 {
			_ = own.read(project.value) // Only its servers' names are used.
		} else if err := own.read(project.value); err != nil {
			return fmt.Errorf("project %q: %w", project.name, err)
		} else {
			l.filters, l.toolRules = append(l.filters, own.filters...), append(l.toolRules, own.toolRules...)
			l.caps = append(l.caps, own.caps...)
		}
		l.found = l.found || own.found
		if i == current {
			overridden := map[string]bool{}
			for _, server := range own.servers {
				overridden[server.name] = true
			}
			l.servers = append(slices.DeleteFunc(l.servers, func(m member) bool { return overridden[m.name] }), own.servers...)
			continue
		}
		for _, server := range own.servers {
			l.elsewhere = append(l.elsewhere, skippedEntry{server.name, "it belongs to the project " + project.name + "; start Fabric there to use it", current < 0})
		}
	}
	return nil
}

// nearestProject returns the index of the innermost project that holds dir, or -1.
func nearestProject(projects []member, dir string) int {
	resolved := func(path string) string {
		if target, err := filepath.EvalSymlinks(path); err == nil {
			return target
		}
		return filepath.Clean(path)
	}
	dir = resolved(dir) + string(os.PathSeparator)
	nearest, longest := -1, 0
	for i, project := range projects {
		folder := strings.TrimSuffix(resolved(project.name), string(os.PathSeparator)) + string(os.PathSeparator)
		if len(folder) > longest && strings.HasPrefix(dir, folder) {
			nearest, longest = i, len(folder)
		}
	}
	return nearest
}

// whyOff says why the file turns a server off, if it does.
func (l *layout) whyOff(server member) string {
	for _, m := range flatten(server.value, nil) {
		if off, known := entrySwitches[foldKey(m.name)]; known && strings.EqualFold(textOf(m.value), fmt.Sprint(off)) {
			return fmt.Sprintf("its entry has %q: %t", m.name, off)
		}
	}
	for _, filter := range l.filters {
		if reason := filter(server.name); reason != "" {
			return reason
		}
	}
	return ""
}

func serverList(l *layout, _ string, value hujson.Value) error {
	l.found = true
	const want = `must be an object, as in {"name": {"command": "…"}}`
	listed := members(value)
	if list, ok := value.Value.(*hujson.Array); ok { // Continue
		for _, item := range list.Elements {
			names := valuesAt(item, "name")
			if len(names) == 0 {
				return errors.New(want)
			}
			listed = append(listed, member{textOf(names[0]), item})
		}
	} else if !isObject(value) {
		return errors.New(want)
	}
	l.servers = append(l.servers, slices.DeleteFunc(listed, func(m member) bool { return !isObject(m.value) && isComment(m.name) })...)
	return nil
}

// serversAmongSettings reads an object that holds servers in one client, and settings in another.
func serversAmongSettings(l *layout, _ string, value hujson.Value) error {
	all := members(value)
	if !slices.ContainsFunc(all, looksLikeEntry) {
		l.found = l.found || isObject(value) && len(all) == 0
		return nil
	}
	l.found = true
	l.servers = append(l.servers, slices.DeleteFunc(all, func(m member) bool {
		return !looksLikeEntry(m) && (!isObject(m.value) || foldKey(m.name) == "servers" || holdsOnlyCaps(m) || isComment(m.name))
	})...)
	return nil
}

func onlyServers(l *layout, path string, value hujson.Value) error {
	return l.filterServers(value, false, fmt.Sprintf("%q does not name it", path))
}

func notServers(l *layout, path string, value hujson.Value) error {
	return l.filterServers(value, true, fmt.Sprintf("%q names it", path))
}

func (l *layout) filterServers(value hujson.Value, offIfNamed bool, reason string) error {
	names, err := namesIn(value)
	if err != nil {
		return errors.New("must be a list of servers' names, or Fabric cannot tell what it forbids")
	}
	l.filters = append(l.filters, func(server string) string {
		if names.has(server) == offIfNamed {
			return reason
		}
		return ""
	})
	return nil
}

func toolList(verdict verdict, spellings string) func(*layout, string, hujson.Value) error {
	return func(l *layout, _ string, value hujson.Value) error {
		names, err := namesIn(value)
		l.toolRules = append(l.toolRules, toolRule{spellings, steps{{names, verdict}}})
		return err
	}
}

func toolMap(spellings string) func(*layout, string, hujson.Value) error {
	return func(l *layout, _ string, value hujson.Value) error {
		l.toolRules = append(l.toolRules, toolRule{spellings, mappedTools(value)})
		return nil
	}
}

func orderedRules(spellings string) func(*layout, string, hujson.Value) error {
	return func(l *layout, _ string, value hujson.Value) error {
		steps, err := firstMatching(value)
		l.toolRules = append(l.toolRules, toolRule{spellings, steps})
		return err
	}
}
