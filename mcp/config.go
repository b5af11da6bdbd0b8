package mcp

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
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
}

// LoadConfig reads a file as MCP clients save it: JSON, with comments and
// trailing commas, that lists servers under "mcpServers" or "servers".
//
// An entry that is well formed but cannot be used here, such as one that names
// an unset variable, is no error. It appears among the Problems of its Servers.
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
	config, err := parseConfig(data, variables{workspace: workspaceOf(path), lookup: os.LookupEnv})
	if err != nil {
		return nil, fmt.Errorf("the MCP config %s: %w", path, err)
	}
	return config, nil
}

// ParseConfig is LoadConfig for a file's content.
func ParseConfig(data []byte) (*Config, error) {
	config, err := parseConfig(data, variables{workspace: workspaceOf("mcp.json"), lookup: os.LookupEnv})
	if err != nil {
		return nil, fmt.Errorf("the MCP config: %w", err)
	}
	return config, nil
}

// workspaceOf returns the file's folder, or the one above a folder like .vscode.
func workspaceOf(path string) string {
	dir, _ := filepath.Abs(filepath.Dir(path)) // Without a working directory, paths stay relative.
	if strings.HasPrefix(filepath.Base(dir), ".") {
		return filepath.Dir(dir)
	}
	return dir
}

func parseConfig(data []byte, vars variables) (*Config, error) {
	if len(data) > maxConfigBytes {
		return nil, fmt.Errorf("it is larger than the limit of %d bytes", maxConfigBytes)
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(encoding.UTF8Validator), data)
	if err != nil {
		return nil, errors.New("it is not UTF-8 text; save it as UTF-8")
	}
	if strings.TrimSpace(string(data)) == "" {
		return nil, errors.New(`it is empty; expected {"mcpServers": {…}}`)
	}
	if bytes.HasPrefix(bytes.TrimSpace(data), []byte("```")) {
		return nil, errors.New("it is inside a Markdown fence; remove the ``` lines")
	}
	if bytes.Count(data, []byte("{"))+bytes.Count(data, []byte("[")) > maxBrackets {
		return nil, fmt.Errorf("it has more than the limit of %d objects and lists, nested or not", maxBrackets)
	}
	root, err := hujson.Parse(append(data, '\n')) // A final comment needs its newline.
	if err != nil {
		return nil, errors.New("it is not JSON: " + strings.TrimPrefix(err.Error(), "hujson: "))
	}
	root.Standardize()
	listed, err := listedServers(root)
	if err != nil {
		return nil, err
	}
	config, seen := &Config{}, map[string]bool{}
	for _, server := range listed {
		if server.value.Value.Kind() != '{' && isComment(server.name) {
			continue
		}
		entry, err := parseEntry(server, vars)
		switch {
		case err != nil:
			return nil, fmt.Errorf("server %q: %w", server.name, err)
		case entry == nil:
			continue
		case seen[server.name]:
			return nil, fmt.Errorf("server %q is listed twice; rename or remove one", server.name)
		case len(config.servers) == maxServers:
			return nil, fmt.Errorf("it enables more than the limit of %d servers", maxServers)
		}
		seen[server.name] = true
		config.servers = append(config.servers, entry)
	}
	return config, nil
}

func isComment(key string) bool {
	return key != "" && strings.ContainsRune("/#$_", rune(key[0])) || foldKey(key) == "comment"
}

func listedServers(root hujson.Value) ([]member, error) {
	var listed []member
	found := false
	for queue := members(root); len(queue) > 0; queue = queue[1:] {
		switch key := queue[0]; foldKey(key.name) {
		case "mcp": // VS Code's settings.json
			queue = append(queue, members(key.value)...)
		case "mcpservers", "servers", "mcp.servers", "contextservers":
			if key.value.Value.Kind() != '{' {
				return nil, fmt.Errorf(`%q must be an object, as in {"name": {"command": "…"}}`, key.name)
			}
			listed, found = append(listed, members(key.value)...), true
		case "fabric", "requireapproval":
			if !slices.ContainsFunc(members(key.value), func(m member) bool { return m.name == "command" || m.name == "url" }) {
				return nil, fmt.Errorf(`%q has no effect here; it belongs in a server's entry, as in "fabric": {"requireApproval": […]}`, key.name)
			}
		}
	}
	if !found {
		return nil, errors.New(`it has no "mcpServers" or "servers"; expected {"mcpServers": {"name": {"command": "…"}}}`)
	}
	return listed, nil
}

// member is a key of a JSON object with its value.
type member struct {
	name  string
	value hujson.Value
}

// members returns an object's members in order, and none for any other value.
func members(value hujson.Value) []member {
	object, _ := value.Value.(*hujson.Object)
	var all []member
	for _, m := range cmp.Or(object, &hujson.Object{}).Members {
		all = append(all, member{m.Name.Value.(hujson.Literal).String(), m.Value})
	}
	return all
}

// foldKey makes mcpServers, mcp_servers and MCP-Servers one key.
func foldKey(key string) string {
	return strings.ToLower(keySeparators.Replace(key))
}

var keySeparators = strings.NewReplacer("_", "", "-", "", " ", "")

// field is where a key's value goes, and what to say if it does not fit.
type field struct {
	into any
	want string
}

// decodeFields fills the fields, by folded key, and returns the other keys.
func decodeFields(object hujson.Value, fields map[string]field) (unknown []string, err error) {
	seen := map[any]string{}
	for _, m := range members(object) {
		field, known := fields[foldKey(m.name)]
		switch {
		case !known:
			unknown = append(unknown, m.name)
		case m.value.Value.Kind() == 'n':
		case seen[field.into] != "":
			return nil, fmt.Errorf("it has both %q and %q; remove one", seen[field.into], m.name)
		default:
			seen[field.into] = m.name
			if value, raw := field.into.(*hujson.Value); raw && m.value.Value.Kind() == '{' {
				*value = m.value
			} else if raw || json.Unmarshal(m.value.Pack(), field.into) != nil {
				return nil, fmt.Errorf("%q must be %s", m.name, field.want)
			}
		}
	}
	return unknown, nil
}

// scalar is text, which people also write as a bare number or boolean.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '"':
		return json.Unmarshal(data, (*string)(s))
	case '{', '[':
		return errors.ErrUnsupported
	case 'n':
	default:
		*s = scalar(data)
	}
	return nil
}
