package mcp

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/joho/godotenv"
)

// variables expands ${…} in a config's values.
type variables struct {
	workspace string
	lookup    func(name string) (string, bool)
}

var variablePattern = regexp.MustCompile(`\$?\$\{([A-Za-z_/][\w:./-]*?)(:-[^}]*)?\}`)

// with returns variables in which these values come first.
func (v variables) with(values map[string]string) variables {
	return variables{v.workspace, func(name string) (string, bool) {
		if value, set := values[name]; set {
			return value, true
		}
		return v.lookup(name)
	}}
}

func (v variables) expand(text string) (string, error) {
	var failure error
	expanded := variablePattern.ReplaceAllStringFunc(text, func(match string) string {
		if strings.HasPrefix(match, "$$") {
			return match[1:]
		}
		parts := variablePattern.FindStringSubmatch(match)
		name := strings.TrimPrefix(parts[1], "env:")
		value, set := v.value(name)
		switch fallback, has := strings.CutPrefix(parts[2], ":-"); {
		case value == "" && has:
			return fallback
		case set || failure != nil:
		case strings.Contains(name, ":"):
			failure = fmt.Errorf("its config uses %s, which only an editor can fill in; use an environment variable, as in ${TOKEN}", match)
		default:
			failure = fmt.Errorf("its config uses the environment variable %s, which is not set", name)
		}
		return value
	})
	return expanded, failure
}

func (v variables) value(name string) (string, bool) {
	switch name {
	case "workspaceFolder", "workspaceRoot":
		return v.workspace, true
	case "workspaceFolderBasename":
		return filepath.Base(v.workspace), true
	case "pathSeparator", "/":
		return string(filepath.Separator), true
	case "userHome":
		home, err := os.UserHomeDir()
		return home, err == nil
	}
	return v.lookup(name)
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

func (v variables) readEnvFile(path string) (map[string]string, error) {
	path, err := v.expandPath(path)
	if path == "" || err != nil {
		return map[string]string{}, err
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(v.workspace, path)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf(`its "envFile" %s cannot be read`, filepath.Base(path))
	}
	env, err := godotenv.Unmarshal(strings.TrimPrefix(string(data), "\uFEFF"))
	if err != nil { // The error quotes the file, which holds secrets.
		return nil, fmt.Errorf(`its "envFile" %s must hold lines of NAME=value`, filepath.Base(path))
	}
	return env, nil
}
