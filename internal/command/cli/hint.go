package cli

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/command/terminal"
	"github.com/fabricfleet/fabric/internal/storage/broker"
	"github.com/fabricfleet/fabric/internal/storage/tenants"
)

// targetFlags are repeated in a suggested command. The token is a secret.
var targetFlags = []string{"server", "data", "tenant", "creds", "nkey", "tls-ca", "tls-cert", "tls-key"}

// commandLine spells a command on a run for the user to paste. It repeats this
// command's target and the named flags.
func commandLine(cmd *cobra.Command, name, id string, flags ...string) string {
	return spellCommand(cmd, name, id, givenFlags(cmd, slices.Concat(flags, targetFlags)))
}

// decisionLine is commandLine for approve and deny. It names the calls, so that
// when it is pasted hours later it covers none that the run has made since.
func decisionLine(cmd *cobra.Command, name string, state host.Result) string {
	return spellCommand(cmd, name, state.ID, append([]string{"--call", formatCalls(state.PendingCalls())}, decidingFlags(cmd)...))
}

// decidingFlags is this command's target, for a command that decides or settles.
func decidingFlags(cmd *cobra.Command) []string {
	options := givenFlags(cmd, targetFlags)
	if at := slices.Index(options, "--nkey"); at >= 0 {
		if dir, file := filepath.Split(options[at+1]); file == tenants.Host.File() {
			options[at+1] = dir + tenants.Approver.File() // A host's key cannot decide.
		}
	}
	return options
}

// givenFlags lists those of the flags that are set, each followed by its value.
func givenFlags(cmd *cobra.Command, flags []string) (options []string) {
	for _, flagName := range flags {
		flag := cmd.Flags().Lookup(flagName)
		if flag == nil || !flag.Changed {
			continue
		}
		value := flagText(flag)
		if flagName == "server" {
			value = broker.Redact(value)
		}
		options = append(options, "--"+flagName, value)
	}
	return options
}

func spellCommand(cmd *cobra.Command, name, id string, options []string, moreArgs ...string) string {
	args := append([]string{id}, moreArgs...)
	words := slices.Concat(args, options)
	if slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-") }) {
		words = slices.Concat(options, []string{"--"}, args)
	}
	return cmd.Root().Name() + " " + name + " " + shellWords(words)
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// shellWords spells a command so that it can be pasted into a POSIX shell.
func shellWords(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = shellWord(word)
	}
	return strings.Join(quoted, " ")
}

// shellWord quotes text for a POSIX shell.
func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	if terminal.Line(text) != text { // Printing would alter it, so spell its bytes.
		var spelled strings.Builder
		for _, b := range []byte(text) {
			if b < ' ' || b > '~' || b == '\'' || b == '\\' {
				fmt.Fprintf(&spelled, `\%03o`, b)
			} else {
				spelled.WriteByte(b)
			}
		}
		return "$'" + spelled.String() + "'"
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
