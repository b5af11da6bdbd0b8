package mcp

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

var testVariables = variables{workspace: "/project", lookup: func(name string) (string, bool) {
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
		"clean":            cleanConfig,
		"BOM and CRLF":     "\uFEFF" + strings.ReplaceAll(cleanConfig, ", ", ",\r\n\r\n"),
		"UTF-16":           utf16,
		"comments":         "// mine\n/* all */" + cleanConfig + "// no newline",
		"trailing commas":  strings.NewReplacer("}", ",}", "]", ",]").Replace(cleanConfig),
		"servers":          `{"inputs": [], "servers": ` + cleanServers + `}`,
		"settings.json":    `{"editor.tabSize": 2, "mcp": {"servers": ` + cleanServers + `}}`,
		"letter case":      strings.NewReplacer("mcpServers", "MCP_Servers", "command", "Command", "url", "URL").Replace(cleanConfig),
		"bare scalars":     strings.NewReplacer(`"80"`, "80", `"true"`, `true, "B": null`).Replace(cleanConfig),
		"other keys":       strings.Replace(cleanConfig, `"command"`, `"autoApprove": [], "timeout": 60, "cwd": null, "type": "stdio", "command"`, 1),
		"serverUrl":        strings.Replace(cleanConfig, `"url"`, `"type": "streamable-http", "serverUrl"`, 1),
		"disabled entries": strings.Replace(cleanConfig, `"z"`, `"//": "note", "x": {"disabled": true, "args": 1}, "y": {"enabled": false}, "z"`, 1),
	} {
		t.Run(name, func(t *testing.T) {
			equal(t, describe(t, text), "z: run [\"é\" \"80\"] map[A:true]\na: https://example.com/mcp map[] sse=false")
		})
	}
}

func TestEntriesAreResolved(t *testing.T) {
	for entry, want := range map[string]string{
		`{"command": "r", "args": ["${KEY}${env:KEY}", "${EMPTY}", "${EMPTY:-d}", "${NO:-a:b}"]}`: `r ["kk" "" "d" "a:b"] map[]`,
		`{"command": "r", "args": ["$KEY", "$${KEY}", "${TRICK}", "${1}", "${KEY"]}`:              `r ["$KEY" "${KEY}" "${KEY}" "${1}" "${KEY"] map[]`,
		`{"command": "${workspaceFolder}/r", "args": ["${A}"], "env": {"A": "${KEY}!"}}`:          `/project/r ["k!"] map[A:k!]`,
		`{"command": "r", "env": {"A": "${NO}"}}`:                                                 `its config uses the environment variable NO, which is not set`,
		`{"command": "r", "env": {"A": "${input:api-key}"}}`:                                      `its config uses ${input:api-key}, which only an editor can fill in; use an environment variable, as in ${TOKEN}`,
		`{"url": "http://h/${KEY}", "headers": {"Authorization": "Bearer ${KEY}\n"}}`:             `http://h/k map[Authorization:Bearer k] sse=false`,
		`{"url": "http://h", "headers": {"A": "b\r\nC: d"}}`:                                      `its header "A" holds a character that HTTP does not allow`,
		`{"url": "http://h/sse"}`:                 `http://h/sse map[] sse=true`,
		`{"url": "http://h/sse", "type": "http"}`: `http://h/sse map[] sse=false`,
		`{"url": "http://h", "transport": "SSE"}`: `http://h map[] sse=true`,
		`{"url": "localhost:80"}`:                 `its "url" must start with http:// or https:// and name a host`,
	} {
		equal(t, describe(t, `{"servers": {"s": `+entry+`}}`), "s: "+want)
	}
}

func TestBadConfigsNameTheCause(t *testing.T) {
	entry := func(text string) string { return `{"servers": {"s": ` + text + `}}` }
	for text, want := range map[string]string{
		" \n":                                     "it is empty",
		"{\n\"servers\": {\n'a'":                  "line 3, column 1",
		"{\"servers\": \"\xe9\"}":                 "not UTF-8",
		"```json\n{}\n```":                        "Markdown fence",
		`[]`:                                      `no "mcpServers" or "servers"`,
		`{"servers": []}`:                         `"servers" must be an object`,
		strings.Repeat("[", 1<<20):                "nested",
		entry(`"npx"`):                            `server "s": it must be an object`,
		entry(`{}`):                               `it needs a "command" or a "url"`,
		entry(`{"command": "r", "url": "u"}`):     `both a "command" and a "url"`,
		entry(`{"command": "r", "args": "-y"}`):   `"args" must be a list of strings`,
		entry(`{"disabled": "true"}`):             `"disabled" must be true or false`,
		entry(`{"command": "r", "Command": "q"}`): `both "command" and "Command"`,
		entry(`{"command": "r"}, "s": {"command": "q"}`):              "listed twice",
		entry(`{"command": "r", "requireApproval": true}`):            `write "fabric": {"requireApproval": …}`,
		entry(`{"command": "r", "fabric": {"requireAproval": true}}`): `unknown key "requireAproval"`,
		entry(`{"command": "r", "fabric": {"hidden": 1}}`):            `"hidden" must be true, or a list`,
		entry(`{"command": "r", "fabric": {"startTimeout": "0s"}}`):   "positive duration",
		`{"servers": {}, "fabric": {"requireApproval": true}}`:        "belongs in a server's entry",
	} {
		_, err := parseConfig([]byte(text), testVariables)
		contains(t, fmt.Sprint(err), want)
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
		if strings.Contains(foldKey(string(data)), "envfile") {
			t.Skip("it would read a file")
		}
		if config, err := parseConfig(data, testVariables); (config == nil) == (err == nil) {
			t.Fatalf("got %v and %v", config, err)
		}
	})
}
