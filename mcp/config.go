package mcp

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/fabricfleet/fabric/host"
)

const (
	maxConfigBytes = 16 << 20
	maxServers     = 256
	// maxBrackets bounds the parser's recursion.
	maxBrackets = 100_000
)

// Config lists the servers to use. The zero value lists none.
type Config struct {
	servers []*entry
	skipped []skippedEntry
	caps    []host.Cap
}

// skippedEntry is a server that the file lists, but not for use here.
type skippedEntry struct {
	name, reason string
	// unexpected is set if the user may have meant it to be used.
	unexpected bool
}

// LoadConfig reads a file as MCP clients save it: JSON with comments and
// trailing commas, or Codex's TOML. What the file forbids is not granted.
//
// layouts.go has each client's keys, which match in any letter case. Other keys
// are ignored. Of Claude Code's projects, the one that holds the working
// directory counts. Outside all of them, the restrictions of each hold.
//
// Variables are expanded in command, args, cwd, env, envFile, url and headers.
// A bare $NAME stays in a script after -c, or if it is unset and may be mere
// text, as in pa$WORD. ${CLAUDE_PLUGIN_ROOT} defaults to ${workspaceFolder},
// which is also where a relative envFile starts. ${userHome} is the home
// directory, as is a leading ~ in command, cwd and envFile.
//
// SSE is tried first if the entry's type is "sse" or its URL ends in /sse, and
// otherwise second. A server is greeted with "initialize", and gets protocol
// 2026-07-28 if it refuses that. A POST follows only a 307 or 308 to the same
// origin, and an effect follows no redirect.
//
// An entry that is malformed or cannot be used here is no error. It appears
// among the Problems of its Servers.
func LoadConfig(path string) (*Config, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the MCP config: %w", err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxConfigBytes+1))
	if err != nil {
		return nil, fmt.Errorf("cannot read the MCP config: %w", err)
	}
	config, err := parseConfig(data, surroundings(path))
	if err != nil {
		return nil, fmt.Errorf("the MCP config %s: %w", path, err)
	}
	return config, nil
}

// ParseConfig is LoadConfig for a file's content.
func ParseConfig(data []byte) (*Config, error) {
	config, err := parseConfig(data, surroundings("mcp.json"))
	if err != nil {
		return nil, fmt.Errorf("the MCP config: %w", err)
	}
	return config, nil
}

// surroundings takes for the workspace the file's folder, or the one above a folder like .vscode.
func surroundings(path string) variables {
	// Without a working directory, paths stay relative.
	folder, _ := filepath.Abs(filepath.Dir(path))
	cwd, _ := os.Getwd()
	vars := variables{folder: folder, workspace: folder, cwd: cwd, lookup: os.LookupEnv}
	if strings.HasPrefix(filepath.Base(folder), ".") {
		vars.workspace = filepath.Dir(folder)
	}
	return vars
}

func parseConfig(data []byte, vars variables) (*Config, error) {
	root, err := decodeConfig(data)
	if err != nil {
		return nil, err
	}
	file, err := readLayout(root, vars.cwd)
	if err != nil {
		return nil, err
	}
	config, byName := &Config{skipped: file.elsewhere, caps: file.caps}, map[string]*entry{}
	for _, server := range file.servers {
		if reason := file.whyOff(server); reason != "" {
			config.skipped = append(config.skipped, skippedEntry{name: server.name, reason: reason})
			continue
		}
		if first := byName[server.name]; first != nil {
			first.unusable = errors.New("the config lists it twice; rename or remove one")
			continue
		}
		if len(config.servers) == maxServers {
			return nil, fmt.Errorf("it enables more than the limit of %d servers", maxServers)
		}
		e := &entry{name: server.name, policy: policy{rules: file.toolRules, fileCaps: file.caps}}
		e.unusable = e.parse(server.value, vars)
		config.servers, byName[e.name] = append(config.servers, e), e
	}
	return config, nil
}

var (
	// tomlLine is a table's header or an assignment, neither of which can open JSON that lists servers.
	tomlLine = regexp.MustCompile(`\A(\s*#.*\n)*\s*(\[\[?[ \t]*[A-Za-z_]|[\w."-]+[ \t]*=)`)
	yamlLine = regexp.MustCompile(`\A(\s*#.*\n)*\s*(---|[\w-]+:\s)`)
)

// decodeConfig returns the file as plain JSON.
func decodeConfig(data []byte) (root hujson.Value, err error) {
	if len(data) > maxConfigBytes {
		return root, fmt.Errorf("it is larger than the limit of %d bytes", maxConfigBytes)
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(encoding.UTF8Validator), data)
	switch text := bytes.TrimSpace(data); {
	case err != nil:
		return root, errors.New("it is not UTF-8 text; save it as UTF-8")
	case len(text) == 0:
		return root, errors.New(`it is empty; expected {"mcpServers": {…}}`)
	case bytes.HasPrefix(text, []byte("```")):
		return root, errors.New("it is inside a Markdown fence; remove the ``` lines")
	case bytes.Count(text, []byte("{"))+bytes.Count(text, []byte("[")) > maxBrackets:
		return root, fmt.Errorf("it has more than the limit of %d objects and lists, nested or not", maxBrackets)
	case yamlLine.Match(text):
		return root, errors.New(`it is YAML; write its servers as JSON, as in {"mcpServers": {"name": {"command": "…"}}}`)
	case tomlLine.Match(text):
		if data, err = tomlToJSON(data); err != nil {
			return root, fmt.Errorf("it is not valid TOML: %w", err)
		}
	}
	if root, err = hujson.Parse(append(data, '\n')); err != nil { // A final comment needs its newline.
		return root, errors.New("it is not JSON: " + strings.TrimPrefix(err.Error(), "hujson: "))
	}
	root.Standardize()
	return root, nil
}

func tomlToJSON(data []byte) ([]byte, error) {
	var document map[string]any
	err := toml.Unmarshal(data, &document)
	if at, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := at.Position()
		return nil, fmt.Errorf("line %d, column %d: %s", line, column, strings.TrimPrefix(at.Error(), "toml: "))
	}
	if err != nil {
		return nil, err
	}
	return json.Marshal(document)
}
