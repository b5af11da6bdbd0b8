package journal

import (
	"errors"
	"fmt"

	"golang.org/x/mod/semver"
)

const (
	// oldestServer is the first nats-server that refuses a message whose sync
	// failed; earlier ones acknowledge it. Up to 2.11.6 they also miss the fence if
	// its two headers come in one order.
	oldestServer = "2.14"
	// versionKey is where a stream's leader puts its version in the stream's metadata.
	versionKey = "_nats.ver"
)

// ErrOldServer marks a NATS server that cannot be trusted with a commit.
var ErrOldServer = errors.New("a node needs nats-server " + oldestServer + " or later, since older ones can let an effect run twice")

func checkVersion(server, version string) error {
	if semver.Compare(semver.MajorMinor("v"+version), "v"+oldestServer) >= 0 {
		return nil
	}
	if version == "" {
		version = "2.10 or older"
	}
	return fmt.Errorf("%s is version %.40s, and %w", server, version, ErrOldServer)
}

// checkServer fails if the connection is to an old server, or to none.
func (c *client) checkServer() error {
	version := c.conn.ConnectedServerVersion()
	if version == "" {
		return errDisconnected
	}
	return checkVersion("the NATS server", version)
}

var errDisconnected = errors.New("not connected to NATS")

// checkServers fails unless a message may be sent to the stream now. In a
// cluster or behind a leaf, its leader is not the server that we are connected to.
func (st *stream) checkServers() error {
	if err := st.client.checkServer(); err != nil {
		return err
	}
	if version := st.leaderVersion.Load(); version != nil {
		return checkVersion("the NATS server that leads "+st.name, *version)
	}
	return nil
}
