package mcp

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fabricfleet/fabric/host"
)

const (
	minProgressGap = 50 * time.Millisecond
	// maxProgressGap keeps a client that resets its timeout on progress waiting.
	maxProgressGap = 5 * time.Second
)

// progress sends a request's progress notices, if its client asked for them.
type progress struct {
	message atomic.Pointer[string]
	news    chan struct{}
	// stop returns once no more notices will be sent.
	stop func()
}

func startProgress(ctx context.Context, request *sdk.CallToolRequest) *progress {
	p := &progress{news: make(chan struct{}, 1), stop: func() {}}
	p.message.Store(new("starting"))
	token := request.Params.GetProgressToken()
	if token == nil {
		return p
	}
	running, cancel := context.WithCancel(ctx)
	stopped := make(chan struct{})
	p.stop = func() { cancel(); <-stopped }
	go func() {
		defer close(stopped)
		// Each notice must count higher than the last, and no total is known.
		for count := 1.0; pause(running, maxProgressGap, p.news); count++ {
			// A notice that fails is made up for by the next.
			_ = request.Session.NotifyProgress(ctx, &sdk.ProgressNotificationParams{ProgressToken: token, Progress: count, Message: *p.message.Load()})
			pause(running, minProgressGap, nil)
		}
	}()
	return p
}

func (p *progress) note(report host.Progress) {
	p.say(fmt.Sprintf("%d of %d calls finished; latest: %s", report.Finished, report.Started, report.Call.Name))
}

func (p *progress) say(message string) {
	p.message.Store(&message)
	nudge(p.news)
}
