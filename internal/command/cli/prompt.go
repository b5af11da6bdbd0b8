package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/command/terminal"
)

const promptHelp = `  y    approve them all        y 1,3-5   approve only these
  n    deny them all           n 2       deny only these
  l    decide later, and exit  v 2       view these in full
`

// errLater is a person's choice to leave a run waiting.
var errLater = errors.New("left waiting")

// prompt asks the person at the terminal about calls that need approval.
type prompt struct {
	in       *bufio.Reader
	out      io.Writer
	answered map[int]bool

	mu sync.Mutex
	// asking is set while the cursor stands after a question.
	asking bool
}

// openPrompt returns nil if there is no terminal to ask on.
func openPrompt(cmd *cobra.Command, stdinUsed bool) *prompt {
	in := cmd.InOrStdin()
	if !terminal.Is(cmd.ErrOrStderr()) {
		return nil
	}
	if !terminal.Is(in) {
		if !stdinUsed {
			return nil
		}
		device := "/dev/tty"
		if runtime.GOOS == "windows" {
			device = "CONIN$"
		}
		keyboard, err := os.Open(device) // It stays open until the process ends.
		if err != nil {
			return nil
		}
		in = keyboard
	}
	return &prompt{in: bufio.NewReader(in), out: cmd.ErrOrStderr(), answered: map[int]bool{}}
}

// ask lists the calls and returns a decision on some or all of them. After an
// error, which is errLater or the context's, it must not be called again.
func (p *prompt) ask(ctx context.Context, pending []events.Pending) (choice, error) {
	fmt.Fprintf(p.out, "\nWaiting for approval (%d):\n", len(pending))
	listPending(p.out, pending, listedArgumentChars)
	for {
		line, err := p.readLine(ctx, "Approve? [y]es, [n]o, [l]ater, [?] for more: ")
		if err != nil {
			return choice{}, err
		}
		word, list, _ := strings.Cut(strings.ToLower(line), " ")
		if !slices.Contains([]string{"y", "yes", "n", "no", "l", "later", "v", "view"}, word) {
			fmt.Fprint(p.out, promptHelp)
			continue
		}
		chosen, err := choose(pending, list)
		if err != nil {
			fmt.Fprintf(p.out, "%s.\n", err)
			continue
		}
		switch word[0] {
		case 'y':
			return choice{calls: callNumbers(chosen), approve: true}, nil
		case 'n':
			reason, err := p.readLine(ctx, "Reason, which the program is told (optional): ")
			return choice{calls: callNumbers(chosen), reason: reason}, err
		case 'l':
			return choice{}, errLater
		default:
			listPending(p.out, chosen, math.MaxInt)
		}
	}
}

// choose returns the listed calls, or all of them for an empty list.
func choose(pending []events.Pending, list string) ([]events.Pending, error) {
	if list == "" {
		return pending, nil
	}
	numbers, err := parseCalls(list)
	if err != nil {
		return nil, err
	}
	byNumber := make(map[int]events.Pending, len(pending))
	for _, call := range pending {
		byNumber[call.Number] = call
	}
	chosen := make([]events.Pending, len(numbers))
	for i, number := range numbers {
		var found bool
		if chosen[i], found = byNumber[number]; !found {
			return nil, fmt.Errorf("call %d is not waiting for approval", number)
		}
	}
	return chosen, nil
}

func (p *prompt) setAsking(asking bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.asking = asking
}

// endLine moves the cursor off a question that got no answer.
func (p *prompt) endLine() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.asking {
		fmt.Fprintln(p.out)
	}
	p.asking = false
}

func (p *prompt) readLine(ctx context.Context, question string) (string, error) {
	fmt.Fprint(p.out, question)
	p.setAsking(true)
	line, err := background(func() (string, error) { return p.in.ReadString('\n') })(ctx)
	if err == nil {
		p.setAsking(false)
		return strings.TrimSpace(line), nil
	}
	p.endLine()
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	return "", errLater // The input has ended, and half a line decides nothing.
}
