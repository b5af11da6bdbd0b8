package mcp

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/tailscale/hujson"
)

// entry is one enabled server of a Config, with its variables expanded.
type entry struct {
	name string

	command, dir string
	args         []string
	env          map[string]string

	url     string
	headers map[string]string
	sse     bool

	policy policy
	// unusable says why the server cannot be started here, if it cannot.
	unusable error
}

// rawEntry is an entry as it is written.
type rawEntry struct {
	command, dir, url, kind, envFile string
	args                             []scalar
	env, headers                     map[string]*scalar
}

// parseEntry returns nil for a disabled entry.
func parseEntry(server member, vars variables) (*entry, error) {
	if server.value.Value.Kind() != '{' {
		return nil, errors.New(`it must be an object, as in {"command": "…"} or {"url": "…"}`)
	}
	enabled, disabled := true, false
	if _, err := decodeFields(server.value, map[string]field{
		"enabled":  {&enabled, "true or false"},
		"disabled": {&disabled, "true or false"},
	}); err != nil || disabled || !enabled {
		return nil, err
	}
	if strings.TrimSpace(server.name) == "" {
		return nil, errors.New("it needs a name")
	}

	var raw rawEntry
	var ours hujson.Value
	e := &entry{name: server.name}
	const text, texts, names = "a string", "an object of strings", "a list of tool names"
	unknown, err := decodeFields(server.value, map[string]field{
		"command":       {&raw.command, `a string, with the arguments under "args"`},
		"args":          {&raw.args, `a list of strings, as in ["-y", "package"]`},
		"cwd":           {&raw.dir, text},
		"env":           {&raw.env, texts},
		"envfile":       {&raw.envFile, text},
		"url":           {&raw.url, text},
		"serverurl":     {&raw.url, text},
		"httpurl":       {&raw.url, text},
		"headers":       {&raw.headers, texts},
		"type":          {&raw.kind, text},
		"fabric":        {&ours, "an object"},
		"disabledtools": {&e.policy.disabled, names},
		"excludetools":  {&e.policy.excluded, names},
		"includetools":  {&e.policy.included, names},
	})
	if err != nil {
		return nil, err
	}
	if err := e.policy.parse(ours, unknown); err != nil {
		return nil, err
	}
	for _, m := range members(server.value) {
		if kind, ok := m.value.Value.(hujson.Literal); ok && raw.kind == "" && (foldKey(m.name) == "transport" || foldKey(m.name) == "transporttype") {
			raw.kind = kind.String()
		}
	}
	raw.command, raw.url = strings.TrimSpace(raw.command), strings.TrimSpace(raw.url)
	switch kind := foldKey(raw.kind); {
	case raw.command == "" && raw.url == "":
		return nil, errors.New(`it needs a "command" or a "url"`)
	case raw.command != "" && raw.url != "" && kind == "":
		return nil, errors.New(`it has both a "command" and a "url"; remove one, or set "type" to "stdio" or "http"`)
	case raw.url == "" || raw.command != "" && kind == "stdio":
		e.unusable = e.resolveCommand(raw, vars)
	default:
		e.unusable = e.resolveURL(raw, vars)
	}
	return e, nil
}

func (e *entry) resolveCommand(raw rawEntry, vars variables) error {
	var err error
	if e.env, err = vars.readEnvFile(raw.envFile); err != nil {
		return err
	}
	vars = vars.with(maps.Clone(e.env))
	env, err := vars.expandAll(raw.env)
	if err != nil {
		return err
	}
	maps.Copy(e.env, env)
	vars = vars.with(e.env)
	if e.command, err = vars.expandPath(raw.command); err != nil {
		return err
	}
	if e.dir, err = vars.expandPath(raw.dir); err != nil {
		return err
	}
	for _, arg := range raw.args {
		expanded, err := vars.expand(string(arg))
		if err != nil {
			return err
		}
		e.args = append(e.args, expanded)
	}
	return nil
}

var headerName = regexp.MustCompile("^[\\w!#$%&'*+.^`|~-]+$")

func (e *entry) resolveURL(raw rawEntry, vars variables) error {
	env, err := vars.readEnvFile(raw.envFile)
	if err != nil {
		return err
	}
	vars = vars.with(env)
	if e.url, err = vars.expand(raw.url); err != nil {
		return err
	}
	address, err := url.Parse(e.url)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return errors.New(`its "url" must start with http:// or https:// and name a host`)
	}
	if e.headers, err = vars.expandAll(raw.headers); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(e.headers)) {
		e.headers[name] = strings.TrimSpace(e.headers[name])
		if !headerName.MatchString(name) || strings.ContainsFunc(e.headers[name], unicode.IsControl) {
			return fmt.Errorf("its header %q holds a character that HTTP does not allow", name)
		}
	}
	guess := "http"
	if strings.HasSuffix(strings.TrimSuffix(address.Path, "/"), "/sse") {
		guess = "sse"
	}
	e.sse = cmp.Or(foldKey(raw.kind), guess) == "sse"
	return nil
}
