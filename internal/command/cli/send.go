package cli

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
)

func init() { register(newSendCommand) }

func newSendCommand() *cobra.Command {
	var (
		t       target
		eventID string
	)
	cmd := &cobra.Command{
		Use:     "send ID NAME [JSON|@FILE]",
		GroupID: groupRuns,
		Short:   "Send a run an event, for fabric.waitFor",
		Long: `Send a run an event, which its program gets from fabric.waitFor(NAME). The
value is null unless you give one. An event that comes early is kept. If no
command is serving the run, "fabric attach" finishes it.`,
		Example: `  fabric send parcel-17 delivered '{"signedBy": "a neighbour"}' --event-id scan-881
  fabric send parcel-17 delivered @webhook.json`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) < 2 || len(args) > 3 {
				return fmt.Errorf("send takes a run's ID, an event's name and its JSON, but got %d arguments", len(args))
			}
			return nil
		},
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			event := host.RunEvent{Name: args[1], EventID: cmp.Or(eventID, rand.Text())}
			err := errors.Join(wire.CheckID("run ID", args[0]), wire.CheckID("event's name", event.Name), wire.CheckID("event's ID", event.EventID))
			if err == nil && len(args) == 3 {
				event.Value, err = readJSON(cmd, "the event's value", args[2], events.MaxMessageBytes)
			}
			if err != nil {
				return err
			}
			s, err := openBareSession(cmd, &t)
			if err != nil {
				return err
			}
			defer s.close()
			result, err := s.host.Send(cmd.Context(), args[0], event)
			if err != nil {
				return writeError(err, "the event may be stored all the same, so send it again with --event-id="+shellWord(event.EventID))
			}
			if t.json {
				return printJSON(cmd, result)
			}
			if s.local && !result.Status.Ended() {
				defer notef(cmd, "Unless a command is serving the run, finish it with its --mcp:\n  %s", commandLine(cmd, "attach", args[0]))
			}
			return printText(cmd, fmt.Sprintf("Run %s has the event %q.", args[0], event.Name))
		},
	}
	cmd.Flags().StringVar(&eventID, "event-id", "", "the event's `ID`; a run gets one event of each (default: a random one)")
	t.addFlags(cmd)
	return cmd
}

// readJSON reads an argument that is JSON, or @FILE. The errors call it what.
func readJSON(cmd *cobra.Command, what, argument string, limit int) (json.RawMessage, error) {
	text, err := background(func() (string, error) {
		if path, isFile := strings.CutPrefix(argument, "@"); isFile {
			text, _, err := (&inputs{cmd: cmd}).read(path, limit)
			return text, err
		}
		return argument, checkText([]byte(argument), "it", limit)
	})(cmd.Context())
	if errors.Is(err, errTooLarge) {
		return nil, fmt.Errorf("%s is over the limit of %d bytes", what, limit)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", what, err)
	}
	var value json.RawMessage
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		return nil, fmt.Errorf(`%s is not JSON: %w; spell text with its quotes, as in '"text"'`, what, err)
	}
	return value, nil
}
