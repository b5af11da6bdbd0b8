package broker

import (
	"context"
	"fmt"
	"log/slog"
	"regexp"
	"sync/atomic"
)

// serverLog passes the NATS server's log to slog. The server reports a failed
// start only by logging it, so the first fatal error is kept.
type serverLog struct {
	log     *slog.Logger
	failure atomic.Pointer[error]
	started atomic.Bool
	// fault is the first failure of the store, which it also only logs.
	fault atomic.Pointer[storeFault]
}

// storeFault is why a server has stopped storing.
type storeFault struct {
	cause    string
	diskFull bool
}

func (f *storeFault) Error() string { return "the embedded NATS has stopped storing: " + f.cause }

var (
	storeStopped = regexp.MustCompile(`(?i)critical write error|will be DISABLED`)
	diskWasFull  = regexp.MustCompile(`no space left|quota exceeded|not enough space|will be DISABLED`)
)

func (l *serverLog) Errorf(format string, v ...any) {
	if text := fmt.Sprintf(format, v...); storeStopped.MatchString(text) {
		l.fault.CompareAndSwap(nil, &storeFault{text, diskWasFull.MatchString(text)})
	}
	l.write(slog.LevelError, format, v)
}

func (l *serverLog) Noticef(format string, v ...any) { l.write(slog.LevelDebug, format, v) }
func (l *serverLog) Debugf(format string, v ...any)  { l.write(slog.LevelDebug, format, v) }
func (l *serverLog) Warnf(format string, v ...any)   { l.write(slog.LevelWarn, format, v) }
func (l *serverLog) Tracef(string, ...any)           {}

func (l *serverLog) Fatalf(format string, v ...any) {
	err := fmt.Errorf(format, v...)
	l.failure.CompareAndSwap(nil, &err)
	if l.started.Load() { // Until then, Start returns the error.
		l.write(slog.LevelError, format, v)
	}
}

func (l *serverLog) fatal() error {
	if err := l.failure.Load(); err != nil {
		return *err
	}
	return nil
}

func (l *serverLog) write(level slog.Level, format string, v []any) {
	if ctx := context.Background(); l.log.Enabled(ctx, level) {
		l.log.Log(ctx, level, fmt.Sprintf(format, v...), "from", "nats-server")
	}
}
