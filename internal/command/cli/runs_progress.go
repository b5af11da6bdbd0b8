package cli

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/fabricfleet/fabric/internal/command/terminal"
)

const (
	progressWidth = 30
	progressPause = 100 * time.Millisecond
)

// progress is a line on stderr that says how far a command is through many runs.
// It is drawn only on a terminal.
type progress struct {
	out io.Writer

	mu    sync.Mutex
	done  int
	shown string
	due   time.Time
}

func newProgress(cmd *cobra.Command) *progress {
	if !terminal.Is(cmd.ErrOrStderr()) {
		return &progress{out: io.Discard}
	}
	return &progress{out: cmd.ErrOrStderr()}
}

func (p *progress) found(runs int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.draw(fmt.Sprintf("Finding runs: %d", runs), false)
}

func (p *progress) advance(total int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.done++
	p.draw(fmt.Sprintf("[%-*s] %d/%d", progressWidth, strings.Repeat("=", progressWidth*p.done/total), p.done, total), p.done == total)
}

func (p *progress) clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.draw("", true)
	fmt.Fprint(p.out, "\r")
}

func (p *progress) draw(text string, always bool) {
	if now := time.Now(); always || now.After(p.due) {
		fmt.Fprintf(p.out, "\r%-*s", len(p.shown), text)
		p.shown, p.due = text, now.Add(progressPause)
	}
}
