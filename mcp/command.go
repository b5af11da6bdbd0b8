package mcp

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// nestedVariable is set for every server that Fabric starts.
const nestedVariable = "FABRIC_STARTED_AS_SERVER"

// Nested reports whether Fabric started this process, directly or not, as one
// of its MCP servers. A gateway then calls DeclineNested in place of Start.
func Nested() bool { return os.Getenv(nestedVariable) != "" }

func (e *entry) newCommand() *exec.Cmd {
	command, args := e.command, e.args
	// Some clients take a whole command line.
	if words := strings.Fields(command); len(words) > 1 && e.find(command) == "" && e.find(words[0]) != "" {
		command, args = words[0], slices.Concat(words[1:], args)
	}
	if found := e.find(command); found != "" {
		command = found
	}
	cmd := exec.Command(command, args...)
	cmd.Dir = e.dir
	// Fabric's own variables hold its credentials, with which a tool could approve its own calls.
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(pair string) bool { return strings.HasPrefix(strings.ToUpper(pair), "FABRIC_") })
	for name, value := range e.env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	cmd.Env = append(cmd.Env, nestedVariable+"=1")
	return cmd
}

// find looks for a program as the server would: by its own PATH and directory.
func (e *entry) find(command string) string {
	var candidates []string
	if filepath.Base(command) == command {
		for _, dir := range filepath.SplitList(e.env["PATH"]) {
			if filepath.IsAbs(dir) {
				candidates = append(candidates, filepath.Join(dir, command))
			}
		}
	} else if !filepath.IsAbs(command) {
		command, _ = filepath.Abs(filepath.Join(e.dir, command))
	}
	for _, candidate := range append(candidates, command) {
		if found, err := exec.LookPath(candidate); err == nil {
			return found
		}
	}
	return ""
}
