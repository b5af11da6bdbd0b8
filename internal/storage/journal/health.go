package journal

import (
	"fmt"
	"time"
)

const (
	// stallAfter is how long a message may go unanswered before that is a failure.
	stallAfter = 2 * time.Second
	// failureLife is how long a failure counts if nothing more is sent to its stream.
	failureLife = 10 * time.Second
)

// failure is why a stream last failed to store a message.
type failure struct {
	cause error
	at    time.Time
}

func (st *stream) fail(cause error) { st.failure.Store(&failure{cause, time.Now()}) }

// Health returns why commits are failing, or nil. A stream that has stopped
// after a failed write answers every question, and shows it only by its silence
// to a commit. So this goes by what has become of recent commits.
func (s *Store) Health() error {
	for _, shard := range s.shards {
		if err := shard.checkServers(); err != nil {
			return err
		}
		if last := shard.failure.Load(); last != nil && s.now().Sub(last.at) < failureLife {
			return fmt.Errorf("commits to %s are failing: %w", shard.name, last.cause)
		}
	}
	return nil
}

// witness is a NATS server in this process that wants to know what it has
// acknowledged, so that it can tell at its next start whether it has lost any of it.
type witness interface {
	Acknowledged(stream string, sequence uint64)
}
