package docs

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/fabricfleet/fabric/internal/command/cli"
)

// invocation finds a command and its words, up to a comment or the shell's next operator.
var invocation = regexp.MustCompile(`(?m)(?:^|[|(] *|^ +|=\S+ |\./cmd/)(fabric|fabric-node)(?:-old)? ([^#|<>;)\n]*)`)

func TestCommandLinesNameRealCommandsAndFlags(t *testing.T) {
	for path, page := range pages(t) {
		var scripts []string
		for _, code := range inlineCode.FindAllString(page.Prose, -1) {
			scripts = append(scripts, strings.ReplaceAll(strings.Trim(code, "`"), "\n", " "))
		}
		for _, block := range page.Blocks {
			if block.Language == "sh" {
				scripts = append(scripts, strings.ReplaceAll(block.Text, "\\\n", " "))
			}
		}
		for _, match := range invocation.FindAllStringSubmatch(strings.Join(scripts, "\n"), -1) {
			binary := cli.Root()
			if match[1] == "fabric-node" {
				binary = cli.NodeCommand()
			}
			if err := checkUsage(binary, strings.Fields(match[2])); err != nil {
				t.Errorf("%s: %s %s: %v", path, match[1], match[2], err)
			}
		}
	}
}

func checkUsage(binary *cobra.Command, words []string) error {
	binary.Version = "any" // Execute sets it, and only then is there a --version.
	binary.InitDefaultHelpCmd()
	binary.InitDefaultCompletionCmd()
	command, rest, err := binary.Find(words)
	if err != nil {
		return err
	}
	if command.HasSubCommands() && len(rest) > 0 && !strings.HasPrefix(rest[0], "-") {
		return fmt.Errorf("%s has no command %s", command.CommandPath(), rest[0])
	}
	if at := slices.Index(rest, "--"); at >= 0 && command.Name() == "fleet" {
		if err := checkUsage(cli.NodeCommand(), rest[at+1:]); err != nil {
			return err
		}
		rest = rest[:at]
	}
	command.InitDefaultHelpFlag()
	command.InitDefaultVersionFlag()
	for _, word := range rest {
		name, _, _ := strings.Cut(strings.TrimLeft(word, "-"), "=")
		if !strings.HasPrefix(word, "-") || name == "" {
			continue
		}
		if command.Flag(name) == nil && (len(name) > 1 || command.Flags().ShorthandLookup(name) == nil) {
			return fmt.Errorf("%s has no flag %s", command.CommandPath(), word)
		}
	}
	return nil
}

func TestMisusesAreFound(t *testing.T) {
	for _, line := range []string{"rnu x", "run x --mpc y", "export x -z", "tenant remove acme", "fleet -- --mcp x"} {
		if checkUsage(cli.Root(), strings.Fields(line)) == nil {
			t.Errorf("fabric %s passed", line)
		}
	}
}
