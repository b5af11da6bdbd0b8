package cli

import (
	"bufio"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fabricfleet/fabric/internal/command/terminal"
)

// sheet is an account of a run. Whatever the run holds stays inert in it, in a
// pipe too, and cannot pass for one of the sheet's own lines.
type sheet struct{ out *bufio.Writer }

// print writes v with --json, and else what fill puts on a sheet.
func (t *target) print(cmd *cobra.Command, v any, fill func(*sheet)) error {
	if t.json {
		return printJSON(cmd, v)
	}
	s := &sheet{bufio.NewWriter(cmd.OutOrStdout())}
	fill(s)
	return s.out.Flush()
}

func (s *sheet) line(format string, args ...any) {
	fmt.Fprintln(s.out, terminal.Line(strings.TrimRight(fmt.Sprintf(format, args...), " ")))
}

func (s *sheet) field(name, format string, args ...any) {
	s.line("%-13s %s", name, fmt.Sprintf(format, args...))
}

func (s *sheet) section(title, text string) {
	s.line("")
	s.line("%s:", title)
	s.quote(text)
}

func (s *sheet) quote(text string) {
	for line := range strings.SplitSeq(terminal.Text(text), "\n") {
		fmt.Fprintln(s.out, strings.TrimRight("  | "+line, " "))
	}
}

func counted(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}
