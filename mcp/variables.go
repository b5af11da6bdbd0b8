package mcp

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/joho/godotenv"
)

// variables expands the variables in a config's values.
type variables struct {
	// folder holds the config, and cwd is where Fabric was started.
	folder, workspace, cwd string
	lookup                 func(name string) (string, bool)
	// inScript leaves $NAME to the shell or interpreter that will read the text.
	inScript bool
}

// variablePattern has the groups that expand reads, in this order.
var variablePattern = regexp.MustCompile(`\$?\$\{([A-Za-z_/][\w:./-]*?)(:-[^}]*)?\}` +
	`|\{env:(\w+)\}|\$env:(\w+)` + // opencode, mcporter
	`|\{file:([^{}]+)\}` + // opencode
	`|\$?\$([A-Za-z]\w*)`) // Gemini CLI

// meantAsVariable matches a value such as "$TOKEN" or "Bearer $TOKEN". Any other
// $NAME that is not set may be a part of a password or a query.
var meantAsVariable = regexp.MustCompile(`(?:^|[ =])(\$[A-Z][A-Z0-9_]+)(?:$|/)`)

// with returns variables in which these values come first.
func (v variables) with(values map[string]string) variables {
	outer := v.lookup
	v.lookup = func(name string) (string, bool) {
		if value, set := values[name]; set {
			return value, true
		}
		return outer(name)
	}
	return v
}

func (v variables) expand(text string) (string, error) {
	var failure error
	meant := meantAsVariable.FindStringSubmatch(text)
	expanded := variablePattern.ReplaceAllStringFunc(text, func(match string) string {
		parts := variablePattern.FindStringSubmatch(match)
		braced, fallback, prefixed, file, bare := parts[1], parts[2], parts[3]+parts[4], parts[5], parts[6]
		name := strings.TrimPrefix(braced, "env:") + prefixed + bare
		value, set := v.value(name)
		switch escaped := strings.HasPrefix(match, "$$"); {
		case escaped && braced != "":
			return match[1:]
		case escaped, v.inScript && braced == "" && match[0] == '$', bare != "" && !set && (meant == nil || meant[1] != match):
			return match
		case file != "":
			data, err := v.readFile(file, v.folder)
			failure = cmp.Or(failure, err)
			return strings.TrimSpace(data)
		case value == "" && fallback != "":
			return strings.TrimPrefix(fallback, ":-")
		case set || failure != nil:
		case strings.Contains(name, ":"):
			failure = fmt.Errorf("its config uses %s, which only an editor can fill in; use an environment variable, as in ${TOKEN}", match)
		default:
			failure = fmt.Errorf(`its config uses the environment variable %s, which is not set; if a client starts Fabric, give it under "env" in Fabric's entry there`, name)
		}
		return value
	})
	return expanded, failure
}

func (v variables) value(name string) (string, bool) {
	switch name {
	case "workspaceFolder", "workspaceRoot", "workspacePath", "extensionPath":
		return v.workspace, true
	case "workspaceFolderBasename":
		return filepath.Base(v.workspace), true
	case "pathSeparator", "/":
		return string(filepath.Separator), true
	case "userHome":
		home, err := os.UserHomeDir()
		return home, err == nil
	}
	value, set := v.lookup(name)
	switch {
	case !set && name == "CLAUDE_PLUGIN_ROOT":
		return v.workspace, true
	case !set && name == "CLAUDE_PROJECT_DIR":
		return v.cwd, true
	}
	return value, set
}

func (v variables) expandPath(path string) (string, error) {
	if path == "~" || strings.HasPrefix(path, "~/") {
		path = "${userHome}" + path[1:]
	}
	return v.expand(path)
}

func (v variables) expandAll(values map[string]*scalar) (map[string]string, error) {
	expanded := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if values[name] == nil {
			continue
		}
		var err error
		if expanded[name], err = v.expand(string(*values[name])); err != nil {
			return nil, err
		}
	}
	return expanded, nil
}

// readFile reads a file that the config names, from the folder if its path is relative.
func (v variables) readFile(path, folder string) (string, error) {
	path, err := v.expandPath(path)
	if path == "" || err != nil {
		return "", err
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(folder, path)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return "", fmt.Errorf("its config names the file %s, which cannot be read", filepath.Base(path))
	}
	return strings.TrimPrefix(string(data), "\uFEFF"), nil
}

func (v variables) readEnvFile(path string) (map[string]string, error) {
	text, err := v.readFile(path, v.workspace)
	if err != nil {
		return nil, err
	}
	env, err := godotenv.Unmarshal(text)
	if err != nil { // The error quotes the file, which holds secrets.
		return nil, fmt.Errorf(`its "envFile" %s must hold lines of NAME=value`, filepath.Base(path))
	}
	return env, nil
}
