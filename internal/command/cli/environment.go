package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// Annotations on flags.
const (
	// annotationRivals lists the flags that cannot be used with this one.
	annotationRivals = "fabric_rivals"
	// annotationEmptyCounts marks a flag whose variable means something when it
	// is empty. Other empty variables count as unset.
	annotationEmptyCounts = "fabric_empty_counts"
	// annotationNoVariable marks a flag that counts only on the command line.
	annotationNoVariable = "fabric_no_variable"
)

// neverEmpty lists the flags that may be empty only to cancel their variable.
// Otherwise a script's unset variable would choose another store, lift a
// safeguard or widen a filter, and nothing would say so.
var neverEmpty = []string{
	"server", "data", "config", "nats-config", "tenants", "wasm", "token", "http-token", "secret-file", "state",
	"mcp", "logins", "require-approval", "status", "tool", "conversation", "output", "program", "workload",
	"continues", "event-id",
}

// flagText is a flag's value as one would type it.
func flagText(flag *pflag.Flag) string {
	if list, ok := flag.Value.(pflag.SliceValue); ok {
		return strings.Join(list.GetSlice(), ",")
	}
	return flag.Value.String()
}

// exclusive allows at most one of the flags. One that is on the command line
// overrides the others' environment variables.
func exclusive(cmd *cobra.Command, names ...string) {
	for _, name := range names {
		flag := cmd.Flags().Lookup(name)
		rivals := slices.DeleteFunc(slices.Clone(names), func(other string) bool { return other == name })
		_ = cmd.Flags().SetAnnotation(name, annotationRivals, append(flag.Annotations[annotationRivals], rivals...))
	}
}

func variableName(flag string) string {
	return "FABRIC_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// readEnvironment gives each flag that the command line left out the value of
// its variable, after which the flag counts as changed.
func readEnvironment(flags *pflag.FlagSet) error {
	source := map[string]string{}
	flags.Visit(func(flag *pflag.Flag) { source[flag.Name] = "--" + flag.Name })
	typed := func(name string) bool { return source[name] == "--"+name }

	var problems []error
	flags.Visit(func(flag *pflag.Flag) {
		cancelsVariable := os.Getenv(variableName(flag.Name)) != "" && flag.Annotations[annotationNoVariable] == nil
		if slices.Contains(neverEmpty, flag.Name) && flagText(flag) == "" && !cancelsVariable {
			problems = append(problems, fmt.Errorf("--%s is empty; give it a value, or leave it out", flag.Name))
		}
	})
	flags.VisitAll(func(flag *pflag.Flag) {
		variable := variableName(flag.Name)
		value, set := os.LookupEnv(variable)
		switch {
		case !set, flag.Changed, flag.Annotations[cobra.FlagSetByCobraAnnotation] != nil, flag.Annotations[annotationNoVariable] != nil:
		case value == "" && flag.Annotations[annotationEmptyCounts] == nil:
		case slices.ContainsFunc(flag.Annotations[annotationRivals], typed):
		default:
			source[flag.Name] = variable
			if err := flags.Set(flag.Name, value); err != nil {
				problems = append(problems, fmt.Errorf("%s: %w", variable, err))
			}
		}
	})
	flags.Visit(func(flag *pflag.Flag) {
		for _, rival := range flag.Annotations[annotationRivals] {
			if source[rival] != "" && flag.Name < rival {
				problems = append(problems, fmt.Errorf("%s and %s cannot be used together", source[flag.Name], source[rival]))
			}
		}
	})
	return errors.Join(problems...)
}
