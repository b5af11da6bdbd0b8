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

	"github.com/fabricfleet/fabric/internal/transport/oauth"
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
	// oauth is nil if the entry has its own Authorization header, or turns OAuth off.
	oauth *oauth.Settings

	policy policy
	// unusable says why the server cannot be started here, if it cannot.
	unusable error
}

// rawEntry is an entry as it is written.
type rawEntry struct {
	command                             words
	dir, url, httpURL, baseURL, envFile string
	kind, transport                     string
	token, tokenVariable                string
	args                                []scalar
	env, headers, headersFromEnv        pairs
	fabric                              []member
}

// entryKey is one setting of an entry, with every client's name for it.
type entryKey struct {
	names string
	field
}

func (r *rawEntry) keys() []entryKey {
	const text, texts = "a string", "an object of strings"
	return []entryKey{
		{"command cmd command.path", field{&r.command, "a string, or a list of strings"}},
		{"args", field{&r.args, `a list of strings, as in ["-y", "package"]`}},
		{"cwd workingDirectory", field{&r.dir, text}},
		{"env environment envs", field{&r.env, texts}},
		{"envFile", field{&r.envFile, text}},
		{"url serverUrl", field{&r.url, text}},
		{"baseUrl uri", field{&r.baseURL, text}},
		{"httpUrl", field{&r.httpURL, text}},
		{"headers httpHeaders", field{&r.headers, texts}},
		{"envHttpHeaders", field{&r.headersFromEnv, texts}},
		{"bearerToken authorizationToken", field{&r.token, text}},
		{"bearerTokenEnvVar bearerTokenEnv", field{&r.tokenVariable, text}},
		{"type", field{&r.kind, text}},
		{"transport transportType transport.type", field{&r.transport, text}},
		{"fabric", field{&r.fabric, "an object"}},
	}
}

func fieldsOf(keys []entryKey) map[string]field {
	fields := map[string]field{}
	for _, key := range keys {
		for name := range strings.FieldsSeq(key.names) {
			fields[foldKey(name)] = key.field
		}
	}
	return fields
}

// flatten lifts the settings that some clients nest. One whose name means
// something only in its group keeps the group's name before it.
func flatten(object hujson.Value, fields map[string]field) []member {
	var flat []member
	for _, m := range members(object) {
		if !isObject(m.value) || !slices.Contains(settingGroups, foldKey(m.name)) {
			flat = append(flat, m)
			continue
		}
		for _, inner := range members(m.value) {
			if _, known := fields[foldKey(m.name+"."+inner.name)]; known {
				inner.name = m.name + "." + inner.name
			}
			flat = append(flat, inner)
		}
	}
	return flat
}

// looksLikeEntry tells a server from the other settings that may stand beside it.
func looksLikeEntry(m member) bool {
	var raw rawEntry
	fields := fieldsOf(raw.keys())
	return slices.ContainsFunc(flatten(m.value, fields), func(key member) bool {
		into := fields[foldKey(key.name)].into
		return !isObject(key.value) && (into == &raw.command || into == &raw.url || into == &raw.httpURL || into == &raw.baseURL)
	})
}

// parse fills in the entry, or says why it cannot be used.
func (e *entry) parse(object hujson.Value, vars variables) error {
	var raw rawEntry
	if err := e.decode(object, &raw); err != nil {
		return fmt.Errorf("its entry in the config is wrong: %w", err)
	}
	if raw.url == "" {
		return e.resolveCommand(raw, vars)
	}
	return e.resolveURL(object, raw, vars)
}

// decode leaves a URL in raw only if the server is to be reached by it.
func (e *entry) decode(object hujson.Value, raw *rawEntry) error {
	if !isObject(object) {
		return errors.New(`it must be an object, as in {"command": "…"} or {"url": "…"}`)
	}
	if strings.TrimSpace(e.name) == "" {
		return errors.New("it needs a name")
	}
	fields := fieldsOf(raw.keys())
	for name := range entrySwitches {
		fields[name] = field{new(bool), "true or false"}
	}
	settings := flatten(object, fields)
	unknown, err := decodeFields(settings, fields)
	if err != nil {
		return err
	}
	if err := errors.Join(checkSpelling(settings), e.policy.parse(raw.fabric, unknown), e.policy.restrict(settings)); err != nil {
		return err
	}
	hasCommand := len(raw.command) > 0 && strings.TrimSpace(string(raw.command[0])) != ""
	if !hasCommand { // Beside a command, it is some setting of the server's own.
		raw.url = cmp.Or(raw.url, raw.baseURL)
	}
	raw.url, raw.kind = strings.TrimSpace(cmp.Or(raw.httpURL, raw.url)), foldKey(cmp.Or(raw.kind, raw.transport))
	switch {
	case !hasCommand && raw.url == "" && slices.Contains(unknown, "settings"):
		return errors.New(`it is an editor's extension, which only that editor can start; give it a "command" or a "url"`)
	case !hasCommand && raw.url == "":
		return errors.New(`it needs a "command" or a "url"`)
	case hasCommand && raw.url != "" && raw.kind == "":
		return errors.New(`it has both a "command" and a "url"; remove one, or set "type" to "stdio" or "http"`)
	case hasCommand && (raw.kind == "stdio" || raw.kind == "local"):
		raw.url = ""
	}
	return nil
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
	if e.command, err = vars.expandPath(strings.TrimSpace(string(raw.command[0]))); err != nil {
		return err
	}
	if e.dir, err = vars.expandPath(raw.dir); err != nil {
		return err
	}
	for _, arg := range slices.Concat(raw.command[1:], raw.args) {
		vars.inScript = len(e.args) > 0 && scriptFlag.MatchString(e.args[len(e.args)-1]) && strings.ContainsAny(string(arg), " \n")
		expanded, err := vars.expand(string(arg))
		if err != nil {
			return err
		}
		e.args = append(e.args, expanded)
	}
	return nil
}

var (
	// scriptFlag comes before the text of a script, as in sh -c or node -e.
	scriptFlag = regexp.MustCompile(`(?i)^(-[a-z]{0,3}c|-e|--eval|-command)$`)
	headerName = regexp.MustCompile("^[\\w!#$%&'*+.^`|~-]+$")
)

func (e *entry) resolveURL(object hujson.Value, raw rawEntry, vars variables) error {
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
	for name, variable := range raw.headersFromEnv {
		if value, _ := vars.lookup(string(*cmp.Or(variable, new(scalar)))); value != "" {
			e.headers[name] = value
		}
	}
	if raw.tokenVariable != "" {
		raw.token = "${" + raw.tokenVariable + "}"
	}
	if raw.token != "" {
		if e.headers["Authorization"], err = vars.expand("Bearer " + raw.token); err != nil {
			return err
		}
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
	e.sse = cmp.Or(raw.kind, guess) == "sse"
	if address.User == nil && !slices.ContainsFunc(slices.Collect(maps.Keys(e.headers)), func(name string) bool { return strings.EqualFold(name, "Authorization") }) {
		e.oauth, err = parseOAuth(object, vars)
	}
	return err
}
