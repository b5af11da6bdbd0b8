package cli

import (
	"bufio"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fabricfleet/fabric/internal/command/terminal"
)

// confirm asks whether to do a deed, such as "erase 3 runs", which only --yes allows
// without a terminal. The error for any answer but yes says declined.
func confirm(cmd *cobra.Command, deed, declined string) error {
	if !terminal.Is(cmd.InOrStdin()) {
		return fmt.Errorf("this would %s; add --yes to do so", deed)
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "%s%s? [y/N] ", strings.ToUpper(deed[:1]), deed[1:])
	answer, _ := background(func() (string, error) { return bufio.NewReader(cmd.InOrStdin()).ReadString('\n') })(cmd.Context())
	if !slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer))) {
		return failure(errors.New(declined))
	}
	return nil
}
