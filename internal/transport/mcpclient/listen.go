package mcpclient

import (
	"errors"
	"net/http"
	"sync"
	"time"
)

const (
	listenMethod = "subscriptions/listen"
	// listenPatience is how long a start waits for the server's stream, whose
	// headers some servers hold back until they have something to say.
	listenPatience = 250 * time.Millisecond
	// A stream that ends is opened again after a delay that doubles between these bounds.
	minListenDelay = 250 * time.Millisecond
	maxListenDelay = 30 * time.Second
)

func (s *Session) notified(method string) {
	// Before a subscription began, a change may have gone unannounced.
	if method == "notifications/tools/list_changed" || method == "notifications/subscriptions/acknowledged" {
		s.target.ToolsChanged()
	}
}

// startListening asks for the server's notices, where they do not come unasked.
func (s *Session) startListening() {
	switch {
	case s.stateless && s.greeting.announcesTools():
		go s.keepListening(s.subscribe)
	case !s.stateless && s.streamable != nil:
		tried, everOpened := make(chan struct{}), false
		markTried := sync.OnceFunc(func() { close(tried) })
		go s.keepListening(func() bool {
			defer markTried()
			lost := s.streamable.listen(s.life, func() {
				everOpened = true
				s.target.ToolsChanged()
				markTried()
			})
			if lost != nil && everOpened && (lost.Spent || statusOf(lost) == http.StatusBadRequest) {
				s.abandon()
			}
			return lost == nil || mayPass(lost) || everOpened && statusOf(lost) == http.StatusUnauthorized // A new login may come.
		})
		select {
		case <-tried:
		case <-time.After(listenPatience):
		}
	}
}

// keepListening calls listen until that reports that it is not worth another try.
func (s *Session) keepListening(listen func() (again bool)) {
	for delay := minListenDelay; ; delay = min(2*delay, maxListenDelay) {
		since := time.Now()
		if !listen() {
			return
		}
		if time.Since(since) > delay {
			delay = minListenDelay
		}
		if !pause(s.use, delay) {
			return
		}
	}
}

func (s *Session) subscribe() (again bool) {
	_, err := s.request(s.life, &outgoing{method: listenMethod, params: map[string]any{"notifications": map[string]bool{"toolsListChanged": true}}})
	// While no subscription holds, these tries are what keeps the list fresh.
	if lost, ok := errors.AsType[*LostError](err); !ok || lost.Sent || statusOf(lost) != 0 {
		s.target.ToolsChanged()
	}
	return true
}
