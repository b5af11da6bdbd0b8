package broker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/fabricfleet/fabric/internal/storage/journal"
)

const (
	routeListenerWait = 10 * time.Second
	mendTimeout       = time.Minute
)

// instance is the NATS server from one start to its stop.
type instance struct {
	*server.Server
	settings *server.Options
	log      *serverLog
	// port is where clients connect, or 0.
	port int
}

// boot checks the store, and starts an instance on it.
func (s *Server) boot() error {
	for repaired := false; ; repaired = true {
		settings, _, err := s.settings()
		if err != nil {
			return err
		}
		if earlier := s.nats.Load(); earlier != nil && earlier.port != 0 {
			settings.Port = earlier.port // Its clients are waiting there.
		}
		started, losses, err := s.launch(settings)
		if err != nil {
			return err
		}
		if len(losses) > 0 {
			if err := settle(settings, losses); err != nil {
				return err
			}
			s.options.Logger.Warn("going on without the messages that the store lost, as its operator has asked")
			continue
		}
		s.nats.Store(started)
		if repaired && settings.Cluster.Port == 0 {
			if err := s.mend(); err != nil {
				started.stop()
				return err
			}
		}
		s.noteAccountLimit()
		s.observe()
		return nil
	}
}

// launch returns either a running instance, or what the store has lost.
func (s *Server) launch(settings *server.Options) (*instance, []loss, error) {
	if err := checkStore(settings); err != nil {
		return nil, nil, err
	}
	inspection := newInspection(settings, s.options.Logger)
	if losses, err := inspection.checkFiles(); len(losses) > 0 || err != nil {
		return nil, losses, err
	}
	if err := errors.Join(prepareKeyChange(settings), removeFiles(filepath.Join(settings.StoreDir, manifestFile))); err != nil {
		return nil, nil, err
	}
	created, err := server.NewServer(settings)
	if err != nil {
		return nil, nil, fmt.Errorf("configure NATS: %w", err)
	}
	i := &instance{Server: created, settings: settings, log: &serverLog{log: s.options.Logger}}
	// Tracing stays off, since it would log programs and their arguments.
	i.SetLogger(i.log, settings.Debug, false)

	// Start binds every listener before it returns, but for that of routes.
	clustered := settings.Cluster.Port != 0
	i.Start()
	for deadline := time.Now().Add(routeListenerWait); clustered && i.ClusterAddr() == nil && i.log.fatal() == nil; {
		if time.Now().After(deadline) {
			i.log.Fatalf("the listener for routes did not open in %s", routeListenerWait)
		}
		time.Sleep(time.Millisecond)
	}
	if err := cmp.Or(checkDecrypted(settings, created), i.log.fatal()); err != nil {
		i.stop()
		return nil, nil, fmt.Errorf("start NATS: %w", err)
	}
	if losses := inspection.checkStarted(created); len(losses) > 0 {
		i.stop()
		return nil, losses, nil
	}
	if address, listens := i.Addr().(*net.TCPAddr); listens {
		i.port = address.Port
	}
	i.log.started.Store(true)
	return i, nil, nil
}

func (i *instance) stop() {
	i.Shutdown()
	i.WaitForShutdown()
}

func (s *Server) mend() error {
	conn, err := s.Connect()
	if err != nil {
		return err
	}
	defer conn.Close()
	ctx, cancel := context.WithTimeout(context.Background(), mendTimeout)
	defer cancel()
	return journal.Mend(ctx, conn)
}

func (s *Server) observe() {
	if err := s.witness.observe(s.nats.Load().Server); err != nil {
		s.options.Logger.Debug("cannot note what the store holds", "error", err)
	}
}

// Fault returns why the server has stopped storing, or nil.
func (s *Server) Fault() error {
	if fault := s.nats.Load().log.fault.Load(); fault != nil {
		return fault
	}
	return nil
}

// revive starts NATS again once a disk that was full has room. One failed write
// stops a stream, or all of JetStream, and nothing else starts it again.
func (s *Server) revive() {
	failed := s.nats.Load()
	fault := failed.log.fault.Load()
	if !fault.diskFull || !hasRoomToRestart(failed.settings.StoreDir) {
		return
	}
	if failed.Running() {
		s.options.Logger.Warn("the disk has room again, so the embedded NATS restarts")
	}
	s.witness.close()
	failed.stop()
	var err error
	for _, id := range fabricStreams(failed.settings) {
		err = errors.Join(err, streamDir{failed.settings, id}.dropIndex()) // It may count what was never written.
	}
	if err == nil {
		err = s.boot()
	}
	if err != nil && err.Error() != fault.cause {
		s.options.Logger.Error("cannot restart the embedded NATS", "error", err)
		s.nats.Load().log.fault.Store(&storeFault{cause: err.Error(), diskFull: true})
	}
}
