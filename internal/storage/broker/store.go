package broker

import (
	"errors"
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
	streams := inStore(settings, "*/streams/*")
	if len(streams) == 0 {
		return nil
	}
	refuse := func(was, is string) error {
		return fmt.Errorf("the store in %s was written %s, and this server %s; %s", settings.StoreDir, was, is, moveAdvice)
	}
	if isEncrypted(settings) && settings.JetStreamKey == "" && settings.JetStreamTpm.KeysFile == "" {
		return refuse("with an encryption key", "has none")
	}
	raft := inStore(settings, "*/_js_/_meta_")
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

// prepareKeyChange drops the journal's queues, which nodes rebuild. NATS converts
// streams from prev_key, but not their consumers, which it then can neither open
// nor replace (nats-server 2.15.3, ConsumerStore). A cluster's consumers are
// shared state, and are not one member's to drop.
func prepareKeyChange(settings *server.Options) error {
	if settings.JetStreamOldKey == "" {
		return nil
	}
	if settings.Cluster.Port != 0 {
		return errors.New("prev_key cannot be used in a cluster; start one server at a time on an empty directory with the new key, and it copies the others")
	}
	for _, queues := range inStore(settings, "*/streams/FABRIC_*/obs/*") {
		if err := os.RemoveAll(filepath.Join(settings.StoreDir, server.JetStreamStoreDir, queues)); err != nil {
			return fmt.Errorf("change the encryption key: %w", err)
		}
	}
	return nil
}

// checkDecrypted fails if the started server has the wrong key. NATS then only
// warns, and skips every stream.
func checkDecrypted(settings *server.Options, started *server.Server) error {
	if !isEncrypted(settings) {
		return nil
	}
	if info, err := started.Jsz(nil); err == nil && !info.Disabled && info.Streams == 0 {
		return fmt.Errorf("the store in %s cannot be read with this encryption key; give the one that it was written with, as key or, to change a single server's, as prev_key", settings.StoreDir)
	}
	return nil
}

// isEncrypted looks only at streams that were fully created.
func isEncrypted(settings *server.Options) bool {
	keys := inStore(settings, "*/streams/*/"+server.JetStreamMetaFileKey)
	return slices.ContainsFunc(keys, func(key string) bool {
		_, err := os.Stat(filepath.Join(settings.StoreDir, server.JetStreamStoreDir, filepath.Dir(key), server.JetStreamMetaFileSum))
		return err == nil
	})
}

func inStore(settings *server.Options, pattern string) []string {
	paths, _ := fs.Glob(os.DirFS(filepath.Join(settings.StoreDir, server.JetStreamStoreDir)), pattern)
	return paths
}
