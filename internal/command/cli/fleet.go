package cli

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/spf13/cobra"

	"github.com/fabricfleet/fabric/internal/storage/datadir"
)

// Routes and HTTP sit above the client ports as is usual for NATS: 4222, 6222, 8222.
const (
	fleetPortStep = 2000
	maxFleetPort  = 65535 - 2*fleetPortStep - (fleetReplicas - 1)
)

// fleetLockFile also marks a directory as a fleet's.
const fleetLockFile = "fleet.lock"

func init() { register(newFleetCommand) }

type fleetFlags struct {
	data string
	port uint16
	json bool
}

func newFleetCommand() *cobra.Command {
	var f fleetFlags
	cmd := &cobra.Command{
		Use:     "fleet [-- NODE FLAGS]",
		GroupID: groupFleet,
		Short:   "Start three nodes on this machine, to try failures on",
		Long: `Start three node processes on loopback, whose embedded NATS servers form a cluster
with three replicas. Kill any one, and the other two finish its runs.

A node that dies is not restarted; the command to do so is printed. Ctrl-C stops all three.`,
		Example: `  fabric fleet
  fabric fleet --data ./fleet --port 5222 -- --tenants tenants/tenants.conf`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 && cmd.ArgsLenAtDash() != 0 {
				return errors.New("fleet takes no arguments, but for the nodes' flags after --")
			}
			return nil
		},
		RunE: f.run,
	}
	cmd.Flags().StringVar(&f.data, "data", "", "keep the nodes' data and logs in this `directory` (default: fabric/fleet in your state directory)")
	cmd.Flags().Uint16Var(&f.port, "port", 4222, "the first of three client `port`s; routes are 2000 higher, HTTP 4000; 0 picks free ones")
	cmd.Flags().BoolVar(&f.json, "json", false, "print JSON")
	_ = cmd.MarkFlagDirname("data")
	return cmd
}

func (f *fleetFlags) run(cmd *cobra.Command, nodeArgs []string) error {
	dir, unlock, err := f.lockDirectory()
	if err != nil {
		return err
	}
	defer unlock()
	members, err := f.plan(dir, nodeArgs)
	if err != nil {
		return err
	}
	exits := make(chan *fleetMember, len(members))
	defer stopFleet(members)
	for _, member := range members {
		if err := member.start(exits); err != nil {
			return err
		}
	}
	if err := awaitFleet(cmd.Context(), members, exits); err != nil {
		return err
	}
	if err := f.print(cmd, members); err != nil {
		return err
	}
	for range members {
		select {
		case <-cmd.Context().Done():
			return nil
		case member := <-exits:
			if !member.stoppedByInterrupt(cmd.Context()) {
				notef(cmd, "%s has ended (%s). To start it again:\n  %s", member.Name, member.process.ProcessState, shellWords(member.Command))
			}
		}
	}
	if cmd.Context().Err() != nil {
		return nil
	}
	return failure(errors.New("every node has ended"))
}

func (f *fleetFlags) lockDirectory() (dir string, unlock func(), err error) {
	if dir = f.data; dir == "" {
		if dir, err = datadir.Default(); err != nil {
			return "", nil, err
		}
		dir = filepath.Join(dir, "fleet")
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return "", nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", nil, err
	}
	lock := flock.New(filepath.Join(dir, fleetLockFile))
	if free, err := lock.TryLock(); err != nil {
		return "", nil, err
	} else if !free {
		return "", nil, fmt.Errorf("another fleet is running in %s; stop it, or choose another directory with --data", dir)
	}
	return dir, func() { lock.Close() }, nil
}

// plan writes each node's configuration file.
func (f *fleetFlags) plan(dir string, nodeArgs []string) ([]*fleetMember, error) {
	addresses, err := f.addresses()
	if err != nil {
		return nil, err
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	clients, routes, web := addresses[0], addresses[1], addresses[2]
	secret := rand.Text()
	var members []*fleetMember
	for i := range fleetReplicas {
		name := "node-" + strconv.Itoa(i+1)
		data := filepath.Join(dir, name)
		config := filepath.Join(data, "node.yaml")
		settings := fmt.Sprintf("name: %s\nlisten: %s\nhttp: %s\ncluster: %s\nroutes: [%s]\ncluster-secret: %s\n",
			name, clients[i], web[i], routes[i], strings.Join(routes, ", "), secret)
		if err := errors.Join(os.MkdirAll(data, 0o700), os.WriteFile(config, []byte(settings), 0o600)); err != nil {
			return nil, err
		}
		members = append(members, &fleetMember{
			Name: name, URL: "nats://" + clients[i], HTTP: "http://" + web[i], Log: filepath.Join(data, "node.log"),
			Command: append([]string{self, "node", "--data", data, "--config", config}, nodeArgs...),
		})
	}
	return members, nil
}

// addresses returns those for clients, routes and HTTP. All are free for now.
func (f *fleetFlags) addresses() (addresses [3][]string, err error) {
	if f.port > maxFleetPort {
		return addresses, fmt.Errorf("--port must be at most %d", maxFleetPort)
	}
	for kind := range addresses {
		for i := range fleetReplicas {
			port := 0
			if f.port != 0 {
				port = int(f.port) + kind*fleetPortStep + i
			}
			listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
			if err != nil {
				return addresses, fmt.Errorf("%w; choose other ports with --port", err)
			}
			defer listener.Close() // Held until all are chosen, so that none is given twice.
			addresses[kind] = append(addresses[kind], listener.Addr().String())
		}
	}
	return addresses, nil
}

func awaitFleet(ctx context.Context, members []*fleetMember, exits <-chan *fleetMember) error {
	ctx, cancel := context.WithTimeoutCause(ctx, fleetStartWait,
		failure(fmt.Errorf("the fleet was not ready in %s; see %s", fleetStartWait, members[0].Log)))
	defer cancel()
	for _, member := range members {
		for !member.ready(ctx) {
			select {
			case <-time.After(fleetPoll):
			case ended := <-exits:
				return fmt.Errorf("%s did not start: %s", ended.Name, ended.lastWords())
			case <-ctx.Done():
				return failure(context.Cause(ctx))
			}
		}
	}
	return nil
}

func (f *fleetFlags) print(cmd *cobra.Command, members []*fleetMember) error {
	var urls, lines []string
	for _, member := range members {
		urls = append(urls, member.URL)
		lines = append(lines, fmt.Sprintf("%s  pid %-7d  %s  %s  %s", member.Name, member.PID, member.URL, member.HTTP, member.Log))
	}
	server := strings.Join(urls, ",")
	if f.json {
		return printJSON(cmd, map[string]any{"server": server, "nodes": members})
	}
	return printText(cmd, strings.Join(lines, "\n")+"\n\nThe fleet is ready. Ctrl-C stops it. In another terminal:\n  export FABRIC_SERVER="+server)
}
