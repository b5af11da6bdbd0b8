package cli

import (
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/fabricfleet/fabric/internal/broker"
)

// targetFlags are repeated in a suggested command. The token is a secret.
var targetFlags = []string{"server", "data", "tenant", "creds", "nkey", "tls-ca", "tls-cert", "tls-key"}

// commandLine spells a command on a run for the user to paste. It repeats this
// command's target and the named flags.
func commandLine(cmd *cobra.Command, name, id string, flags ...string) string {
	var options []string
	for _, flagName := range slices.Concat(flags, targetFlags) {
		flag := cmd.Flags().Lookup(flagName)
		if flag == nil || !flag.Changed {
			continue
		}
		value := flag.Value.String()
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			value = strings.Join(list.GetSlice(), ",")
		} else if flagName == "server" {
			value = broker.Redact(value)
		}
		options = append(options, "--"+flagName, shellWord(value))
	}
	words := append([]string{shellWord(id)}, options...)
	if strings.HasPrefix(id, "-") {
		words = slices.Concat(options, []string{"--", shellWord(id)})
	}
	return cmd.Root().Name() + " " + name + " " + strings.Join(words, " ")
}

var plainWord = regexp.MustCompile(`^[\w@%+:,./-]+$`)

// shellWord quotes text for a POSIX shell.
func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
