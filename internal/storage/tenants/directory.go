package tenants

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"
	"github.com/nats-io/nkeys"

	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/internal/storage/broker"
)

// Directory is the path of a directory of tenants.
type Directory string

// ConfigFile is the NATS configuration that every server of the fleet loads.
func (d Directory) ConfigFile() string { return filepath.Join(string(d), "tenants.conf") }

// NodeKey is the seed of nodes that use an external NATS, and of backups.
func (d Directory) NodeKey() string { return filepath.Join(string(d), "node.nk") }

// SystemKey is the seed of NATS's system account, for administering servers.
func (d Directory) SystemKey() string { return filepath.Join(string(d), "system.nk") }

// Key is the seed of one of a tenant's users.
func (d Directory) Key(tenant string, role Role) string {
	return filepath.Join(string(d), tenant, role.File())
}

// List returns the tenants' names in order.
func (d Directory) List() ([]string, error) {
	c, err := d.read()
	return c.tenants(), err
}

// Add gives a new tenant an account and a key for each Role. The first one
// also sets the directory up.
func (d Directory) Add(tenant string) error {
	if err := wire.CheckName("tenant", tenant); err != nil {
		return err
	}
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return err
	}
	return d.locked(func() error {
		c, err := d.read()
		if errors.Is(err, fs.ErrNotExist) {
			c, err = d.setUp()
		}
		if err != nil {
			return err
		}
		for _, name := range c.tenants() {
			if strings.EqualFold(name, tenant) { // Their keys would share a folder on macOS and Windows.
				return fmt.Errorf("the tenant %s exists already; to replace its keys, revoke it and add it again", name)
			}
		}
		keys := map[Role]string{}
		for _, role := range Roles {
			if keys[role], err = createKey(d.Key(tenant, role)); err != nil {
				return err
			}
		}
		c.add(tenant, keys)
		return d.write(c)
	})
}

// Revoke removes a tenant's account and keys. Its runs stay in the store.
func (d Directory) Revoke(tenant string) error {
	if _, err := d.read(); err != nil {
		return err
	}
	return d.locked(func() error {
		c, err := d.read()
		if err != nil {
			return err
		}
		if wire.CheckName("tenant", tenant) != nil || !slices.Contains(c.tenants(), tenant) {
			return fmt.Errorf("%s has no tenant %q", d.ConfigFile(), tenant)
		}
		c.remove(tenant)
		if err := d.write(c); err != nil {
			return err
		}
		for _, role := range Roles {
			if err := os.Remove(d.Key(tenant, role)); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
		_ = os.Remove(filepath.Join(string(d), tenant)) // It stays if it holds other files.
		return nil
	})
}

func (d Directory) locked(change func() error) error {
	lock := flock.New(filepath.Join(string(d), "tenants.lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	return change()
}

func (d Directory) setUp() (config, error) {
	if _, err := os.Stat(d.NodeKey()); err == nil {
		return config{}, fmt.Errorf("%s is missing, but %s exists; restore the one or remove the other", d.ConfigFile(), d.NodeKey())
	}
	system, err := createKey(d.SystemKey())
	if err != nil {
		return config{}, err
	}
	node, err := createKey(d.NodeKey())
	if err != nil {
		return config{}, err
	}
	c := config{SystemAccount: systemAccount, Accounts: map[string]account{
		systemAccount:      {Users: []user{{NKey: system}}},
		broker.NodeAccount: {Users: []user{{NKey: node}}, JetStream: "enabled"},
	}}
	return c, d.write(c)
}

func (d Directory) read() (config, error) {
	content, err := os.ReadFile(d.ConfigFile())
	if err != nil {
		return config{}, fmt.Errorf("read the tenants: %w", err)
	}
	// Whatever was added by hand would be lost in the next write.
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(content, []byte("\ufeff"))))
	decoder.DisallowUnknownFields()
	var c config
	if err = decoder.Decode(&c); err == nil && decoder.More() {
		err = errors.New("there is text after the closing brace")
	}
	if _, ok := c.Accounts[broker.NodeAccount]; err == nil && !ok {
		err = errors.New("it has no account " + broker.NodeAccount)
	}
	if err != nil {
		return config{}, fmt.Errorf("%s is not as `fabric tenant` wrote it (%w); keep your own settings in another file", d.ConfigFile(), err)
	}
	return c, nil
}

func (d Directory) write(c config) error {
	var content bytes.Buffer
	encoder := json.NewEncoder(&content)
	encoder.SetEscapeHTML(false) // NATS does not read \u003e.
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(c); err != nil {
		return err
	}
	return replaceFile(d.ConfigFile(), content.Bytes(), 0o644)
}

func createKey(file string) (public string, err error) {
	key, err := nkeys.CreateUser()
	if err != nil {
		return "", err
	}
	seed, err := key.Seed()
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return "", err
	}
	if err := replaceFile(file, append(seed, '\n'), 0o600); err != nil {
		return "", err
	}
	return key.PublicKey()
}

// replaceFile never shows a server half a file, even after a crash.
func replaceFile(file string, content []byte, mode fs.FileMode) error {
	draft, err := os.CreateTemp(filepath.Dir(file), ".draft-*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.Write(content)
	if err := errors.Join(err, draft.Chmod(mode), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), file)
}
