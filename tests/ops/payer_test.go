//go:build unix

package ops_test

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/storage/broker"
)

// payer is a host with the effect pay, which does not return until it is
// released, and the effect refund, which needs approval.
type payer struct {
	*host.Host
	t       *testing.T
	paying  chan struct{}
	release func()
	effects atomic.Int64
}

func newPayer(t *testing.T, url, tenant string, credentials broker.Credentials) *payer {
	t.Helper()
	conn, err := broker.Dial(url, broker.DialOptions{Credentials: credentials})
	must(t, err)
	t.Cleanup(conn.Close)
	released := make(chan struct{})
	p := &payer{t: t, paying: make(chan struct{}, 100), release: sync.OnceFunc(func() { close(released) })}
	limits := host.DefaultLimits()
	limits.Timeout = patience
	p.Host, err = host.New(conn, host.Config{Tenant: tenant, Limits: limits, Tools: []host.Tool{
		{Name: "pay", Run: func(context.Context, host.Call) (host.Output, error) {
			p.effects.Add(1)
			p.paying <- struct{}{}
			<-released
			return host.Output{Text: "paid"}, nil
		}},
		{Name: "refund", NeedsApproval: true, Run: func(context.Context, host.Call) (host.Output, error) {
			p.effects.Add(1)
			return host.Output{Text: "refunded"}, nil
		}},
	}})
	must(t, err)
	t.Cleanup(func() {
		p.release()
		_ = p.Close()
	})
	return p
}

func anonymousPayer(t *testing.T, url string) *payer {
	return newPayer(t, url, "", broker.Credentials{})
}

func (p *payer) run(program host.Program, options ...host.RunOption) host.Result {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	return p.Run(ctx, program, options...)
}

// startPayment returns once the run's effect has started. The function that it
// returns lets the effect end, and requires the run to succeed.
func (p *payer) startPayment(id string) (finish func()) {
	p.t.Helper()
	outcome := make(chan host.Result, 1)
	go func() { outcome <- p.run(host.Program{ID: id, Code: "return await tools.pay()"}) }()
	select {
	case <-p.paying:
	case result := <-outcome:
		p.t.Fatalf("the run ended before its effect: %+v", result)
	}
	return func() {
		p.t.Helper()
		p.release()
		wantResult(p.t, receive(p.t, outcome), events.StatusOK, "paid")
	}
}

var refundProgram = host.Program{ID: "refund", Code: "return await tools.refund()"}

// requestRefund leaves that run waiting for approval of its call 1.
func (p *payer) requestRefund() {
	p.t.Helper()
	wantResult(p.t, p.run(refundProgram, host.ReturnWhenWaiting()), events.StatusWaiting, "")
}

func (p *payer) finishRefund() {
	p.t.Helper()
	wantResult(p.t, p.run(refundProgram), events.StatusOK, "refunded")
}

func (p *payer) wantEffects(count int64) {
	p.t.Helper()
	if got := p.effects.Load(); got != count {
		p.t.Fatalf("%d effects ran, want %d", got, count)
	}
}

func wantResult(t *testing.T, result host.Result, status events.Status, text string) {
	t.Helper()
	if result.Status != status || !strings.Contains(result.Text, text) {
		t.Fatalf("got the status %s and %.300q, want %s and %q", result.Status, result.Text, status, text)
	}
}
