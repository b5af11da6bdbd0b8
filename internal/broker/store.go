package broker

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nats-io/nats-server/v2/server"
)

const moveAdvice = "start it as before, or move the runs with a backup and a restore"

// checkStore refuses settings under which NATS would hide the store's streams
// or, as with streams that its cluster does not know, delete them. The fleet
// would then run a repeated submission a second time.
func checkStore(settings *server.Options) error {
	store := os.DirFS(filepath.Join(settings.StoreDir, server.JetStreamStoreDir))
	streams, _ := fs.Glob(store, "*/streams/*")
	if len(streams) == 0 {
		return nil
	}
	refuse := func(was, is string) error {
		return fmt.Errorf("the store in %s was written %s, and this server %s; %s", settings.StoreDir, was, is, moveAdvice)
	}
	raft, _ := fs.Glob(store, "*/_js_/_meta_")
	switch wasClustered, clustered := len(raft) > 0, settings.Cluster.Port != 0; {
	case wasClustered && !clustered:
		return refuse("by a member of a cluster", "is in none")
	case clustered && !wasClustered:
		return refuse("by a single server", "is in a cluster")
	}
	inAccount := func(name string) bool {
		return slices.ContainsFunc(streams, func(path string) bool { return strings.HasPrefix(path, name+"/") })
	}
	accounts := len(settings.TrustedOperators) > 0 ||
		slices.ContainsFunc(settings.Accounts, func(a *server.Account) bool { return !isSystem(settings, a) })
	switch global := inAccount(server.DEFAULT_GLOBAL_ACCOUNT); {
	case accounts && global:
		return refuse("without tenants or accounts", "has them")
	case !accounts && !global:
		return refuse("with tenants or accounts", "has none")
	}
	return nil
}
