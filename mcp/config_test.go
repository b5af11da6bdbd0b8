package mcp

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

var testVariables = variables{workspace: "/project", cwd: "/project/src", lookup: func(name string) (string, bool) {
	value, set := map[string]string{"KEY": "k", "EMPTY": "", "TRICK": "${KEY}"}[name]
	return value, set
}}

func describe(t *testing.T, text string) string {
	t.Helper()
	config, err := parseConfig([]byte(text), testVariables)
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, e := range config.servers {
		switch {
		case e.unusable != nil:
			lines = append(lines, e.name+": "+e.unusable.Error())
		case e.url != "":
			lines = append(lines, fmt.Sprintf("%s: %s %v sse=%t", e.name, e.url, e.headers, e.sse))
		default:
			lines = append(lines, fmt.Sprintf("%s: %s %q %v", e.name, e.command, e.args, e.env))
		}
	}
	return strings.Join(lines, "\n")
}

const (
	cleanServers = `{"z": {"command": "run", "args": ["é", "80"], "env": {"A": "true"}}, "a": {"url": "https://example.com/mcp"}}`
	cleanConfig  = `{"mcpServers": ` + cleanServers + `}`
)

func TestConfigsAsClientsSaveThem(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(cleanConfig)
	for name, text := range map[string]string{
		"clean":           cleanConfig,
		"BOM and CRLF":    "\uFEFF" + strings.ReplaceAll(cleanConfig, ", ", ",\r\n\r\n"),
		"UTF-16":          utf16,
		"comments":        "// mine\n/* all */" + cleanConfig + "// no newline",
		"trailing commas": strings.NewReplacer("}", ",}", "]", ",]").Replace(cleanConfig),
		"servers":         `{"inputs": [], "servers": ` + cleanServers + `}`,
		"settings.json":   `{"editor.tabSize": 2, "mcp": {"servers": ` + cleanServers + `}}`,
		"letter case":     strings.NewReplacer("mcpServers", "MCP_Servers", "command", "Command", "url", "URL").Replace(cleanConfig),
		"bare scalars":    strings.NewReplacer(`"80"`, "80", `"true"`, `true, "B": null`).Replace(cleanConfig),
		"other keys":      strings.Replace(cleanConfig, `"command"`, `"autoApprove": [], "timeout": 60, "cwd": null, "type": "stdio", "command"`, 1),
		"serverUrl":       strings.Replace(cleanConfig, `"url"`, `"type": "streamable-http", "serverUrl"`, 1),
		"bare map":        cleanServers,
		"empty fields":    strings.NewReplacer(`"command"`, `"url": "", "cwd": "", "command"`, `"url": "h`, `"command": "", "url": "h`).Replace(cleanConfig),
		"env as a list":   strings.Replace(cleanConfig, `{"A": "true"}`, `["A=true", "HOME"]`, 1),
		"env as objects":  strings.Replace(cleanConfig, `{"A": "true"}`, `[{"name": "A", "value": true}]`, 1),
		"mcporter":        strings.Replace(cleanConfig, `"url"`, `"baseUrl"`, 1),
		"Amp":             `{"amp.mcpServers": ` + cleanServers + `}`,
		"dev container":   `{"customizations": {"vscode": {"mcp": {"servers": ` + cleanServers + `}}}}`,
		"Claude Code":     `{"mcpServers": {"z": {"command": "old"}}, "projects": {"/": {}, "/project": ` + cleanConfig + `, "/project/s": {"mcpServers": {"b": {}}}}}`,
		"opencode": `{"$schema": "s", "mcp": {"z": {"type": "local", "command": ["run", "é", "80"], "environment": {"A": "true"}},
			"a": {"type": "remote", "url": "https://example.com/mcp"}, "off": {"enabled": false}}}`,
		"Zed": `{"context_servers": {"z": {"command": {"path": "run", "args": ["é", "80"], "env": {"A": "true"}}, "settings": {}},
			"a": {"url": "https://example.com/mcp"}}}`,
		"a list": `{"mcpServers": [{"name": "z", "command": "run", "args": ["é", "80"], "env": {"A": "true"}},
			{"name": "a", "transport": {"type": "streamable-http", "url": "https://example.com/mcp"}}]}`,
		"disabled entries": strings.Replace(cleanConfig, `"z"`, `"//": "note", "x": {"disabled": true, "args": 1}, "y": {"enabled": false}, "z"`, 1),
	} {
		t.Run(name, func(t *testing.T) {
			equal(t, describe(t, text), "z: run [\"é\" \"80\"] map[A:true]\na: https://example.com/mcp map[] sse=false")
		})
	}
}

func TestCodexsTOMLIsRead(t *testing.T) {
	const text = `# mine
model = "m"

[mcp_servers.a]
url = "https://example.com/mcp"
bearer_token_env_var = "KEY"
http_headers = { X-Plain = "p" }
env_http_headers = { X-Env = "KEY", X-Unset = "NO" }

[mcp_servers."my-z"]
command = "run"
args = ["é", 80]
[mcp_servers."my-z".env]
A = "true"

[projects."/project"]
trust_level = "trusted"
`
	for _, text := range []string{text, "\uFEFF\r\n" + strings.ReplaceAll(text, "\n", "\r\n"), strings.TrimPrefix(text, "# mine\nmodel = \"m\"\n\n")} {
		equal(t, describe(t, text), "a: https://example.com/mcp map[Authorization:Bearer k X-Env:k X-Plain:p] sse=false\nmy-z: run [\"é\" \"80\"] map[A:true]")
	}
}

func TestAnotherProjectsServersAreNamedAsLeftOut(t *testing.T) {
	config, err := ParseConfig([]byte(`{"projects": {"/no/such/project": {"mcpServers": {"s": {"command": "r"}}}}}`))
	if err != nil {
		t.Fatal(err)
	}
	r := &rig{t: t}
	Start(config, Options{Logger: slog.New(slog.NewTextHandler(r, nil))}).Close()
	contains(t, r.log(), "WARN", "server=s", "belongs to the project /no/such/project")
}

func TestEntriesAreResolved(t *testing.T) {
	const advice = `; if a client starts Fabric, give it under "env" in Fabric's entry there`
	for entry, want := range map[string]string{
		`{"command": "r", "args": ["${KEY}${env:KEY}", "${EMPTY}", "${EMPTY:-d}", "${NO:-a:b}"]}`: `r ["kk" "" "d" "a:b"] map[]`,
		`{"command": "r", "args": ["$KEY", "$${KEY}", "${TRICK}", "${1}", "${KEY"]}`:              `r ["k" "${KEY}" "${KEY}" "${1}" "${KEY"] map[]`,
		`{"command": "${workspaceFolder}/r", "args": ["${A}"], "env": {"A": "${KEY}!"}}`:          `/project/r ["k!"] map[A:k!]`,
		`{"command": "r", "env": {"A": "${NO}"}}`:                                                 `its config uses the environment variable NO, which is not set` + advice,
		`{"url": "http://h", "headers": {"A": "Bearer $NO"}}`:                                     `its config uses the environment variable NO, which is not set` + advice,
		`{"url": "http://h?$top=1", "headers": {"A": "Bearer $KEY"}}`:                             `http://h?$top=1 map[A:Bearer k] sse=false`,
		`{"command": "r", "args": ["pa$$KEY", "pa$WORD", "$ecret", "$5"]}`:                        `r ["pa$$KEY" "pa$WORD" "$ecret" "$5"] map[]`,
		`{"command": "sh", "args": ["-c", "KEY=1; r $KEY $NO"]}`:                                  `sh ["-c" "KEY=1; r $KEY $NO"] map[]`,
		`{"command": "${CLAUDE_PLUGIN_ROOT}/r", "args": ["{env:KEY}", "$env:KEY"]}`:               `/project/r ["k" "k"] map[]`,
		`{"command": "r", "args": ["{file:/no/such/key}"]}`:                                       `its config names the file key, which cannot be read`,
		`{"command": "r", "baseUrl": "http://api"}`:                                               `r [] map[]`,
		`{"command": "r", "env": {"A": "${input:api-key}"}}`:                                      `its config uses ${input:api-key}, which only an editor can fill in; use an environment variable, as in ${TOKEN}`,
		`{"url": "http://h/${KEY}", "headers": {"Authorization": "Bearer ${KEY}\n"}}`:             `http://h/k map[Authorization:Bearer k] sse=false`,
		`{"url": "http://h", "headers": {"A": "b\r\nC: d"}}`:                                      `its header "A" holds a character that HTTP does not allow`,
		`{"url": "http://h/sse"}`:                                                                 `http://h/sse map[] sse=true`,
		`{"url": "http://h/sse", "type": "http"}`:                                                 `http://h/sse map[] sse=false`,
		`{"url": "http://h", "transport": "SSE"}`:                                                 `http://h map[] sse=true`,
		`{"url": "localhost:80"}`:                                                                 `its "url" must start with http:// or https:// and name a host`,
	} {
		equal(t, describe(t, `{"servers": {"s": `+entry+`}}`), "s: "+want)
	}
}

func TestBadConfigsNameTheCause(t *testing.T) {
	for text, want := range map[string]string{
		" \n":                      "it is empty",
		"{\n\"servers\": {\n'a'":   "line 3, column 1",
		"{\"servers\": \"\xe9\"}":  "not UTF-8",
		"```json\n{}\n```":         "Markdown fence",
		"[mcp_servers.s]\nurl = h": "not valid TOML: line 2",
		"mcpServers:\n  - name: s": "it is YAML",
		`[]`:                       `no "mcpServers" or "servers"`,
		`{"servers": "s.json"}`:    `"servers" must be an object`,
		strings.Repeat("[", 1<<20): "nested",
		`{"servers": {}, "fabric": {"requireApproval": true}}`: "belongs in a server's entry",
		`{"servers": {}, "mcp": {"excluded": [1]}}`:            "cannot tell what it forbids",
	} {
		_, err := parseConfig([]byte(text), testVariables)
		contains(t, fmt.Sprint(err), want)
	}
}

func TestABadEntryCostsOnlyItself(t *testing.T) {
	for entry, want := range map[string]string{
		`"npx"`:       `it must be an object`,
		`{}`:          `it needs a "command" or a "url"`,
		`{"url": ""}`: `it needs a "command" or a "url"`,
		`{"source": "extension", "settings": {}}`:              `an editor's extension`,
		`{"command": "r", "url": "u"}`:                         `both a "command" and a "url"`,
		`{"command": "r", "args": "-y"}`:                       `"args" must be a list of strings`,
		`{"command": "r", "disabled": 1}`:                      `"disabled" must be true or false`,
		`{"command": "r", "Command": "q"}`:                     `both "command" and "Command"`,
		`{"command": "r", "tools": 5}`:                         `"tools" must be a list of tool names`,
		`{"command": "r"}, "s": {"command": "q"}`:              "lists it twice",
		`{"command": "r", "requireApproval": true}`:            `write "fabric": {"requireApproval": …}`,
		`{"command": "r", "fabric": {"requireAproval": true}}`: `unknown key "requireAproval"`,
		`{"command": "r", "fabric": {"hidden": 1}}`:            `"hidden" must be true, or a list`,
		`{"command": "r", "fabric": {"startTimeout": "0s"}}`:   "positive duration",
	} {
		bad, good, _ := strings.Cut(describe(t, `{"servers": {"s": `+entry+`, "good": {"command": "r"}}}`), "\n")
		contains(t, bad, "s: ", want)
		equal(t, good, "good: r [] map[]")
	}
}

func write(t *testing.T, path, content string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestAnEnvFileIsFoundFromTheWorkspace(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, ".env"), "\uFEFFA=1\r\n# note\r\nexport B=\"two words\"\r\n")
	config, err := LoadConfig(write(t, filepath.Join(dir, ".vscode", "mcp.json"), `{"servers": {"s": {"command": "r", "envFile": ".env", "env": {"A": "${A}0"}}}}`))
	if err != nil {
		t.Fatal(err)
	}
	equal(t, fmt.Sprint(config.servers[0].env), "map[A:10 B:two words]")
}

func TestACommandIsFoundAsItsServerWouldFindIt(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the program has no extension")
	}
	dir := filepath.Join(t.TempDir(), "my tools")
	program := write(t, filepath.Join(dir, "serve"), "")
	for _, e := range []entry{
		{command: program, args: []string{"-v"}},
		{command: "./serve", dir: dir, args: []string{"-v"}},
		{command: "serve", env: map[string]string{"PATH": dir}, args: []string{"-v"}},
		{command: "serve -v", env: map[string]string{"PATH": dir}},
	} {
		equal(t, strings.Join(e.newCommand().Args, "|"), program+"|-v")
	}
}

func FuzzParseConfig(f *testing.F) {
	f.Add([]byte(cleanConfig))
	f.Add([]byte("\uFEFF" + `{"mcp": {"servers": {"s": {"command": "${KEY:-x}", "fabric": {"hidden": ["a*"],}, /**/}}}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if strings.Contains(foldKey(string(data)), "file") {
			t.Skip("it would read a file")
		}
		if config, err := parseConfig(data, testVariables); (config == nil) == (err == nil) {
			t.Fatalf("got %v and %v", config, err)
		}
	})
}
