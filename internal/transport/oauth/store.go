package oauth

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"github.com/fabricfleet/fabric/internal/support/plainjson"
)

const lockPoll = 20 * time.Millisecond

// login is what is kept for a server. Later releases must read these fields.
type login struct {
	AccessToken  string    `json:"accessToken,omitempty"`
	RefreshToken string    `json:"refreshToken,omitempty"`
	Expiry       time.Time `json:"expiry,omitzero"`
	RenewAt      time.Time `json:"renewAt,omitzero"`
	Scopes       []string  `json:"scopes,omitempty"`

	Resource      string `json:"resource,omitempty"`
	Issuer        string `json:"issuer,omitempty"`
	TokenURL      string `json:"tokenUrl,omitempty"`
	RevocationURL string `json:"revocationUrl,omitempty"`
	ClientID      string `json:"clientId,omitempty"`
	// ClientSecret is a registered client's. A configured one stays in the config.
	ClientSecret string `json:"clientSecret,omitempty"`
	// SecretInHeader selects client_secret_basic.
	SecretInHeader bool `json:"secretInHeader,omitempty"`

	// Challenge is what the server has asked for, so that the next login can get it.
	Challenge challenge `json:"challenge,omitzero"`
}

// store holds a login in a file that only its owner can read, or without a path in memory.
type store struct {
	path   string
	memory atomic.Pointer[login]
	// turn holds a token while this process updates the login.
	turn chan struct{}
}

func newStore() *store {
	s := &store{turn: make(chan struct{}, 1)}
	s.memory.Store(&login{})
	return s
}

// load reads the file each time, so a login or logout in another process holds at once.
func (s *store) load() (login, error) {
	if s.path == "" {
		return *s.memory.Load(), nil
	}
	var l login
	data, err := os.ReadFile(s.path)
	if errors.Is(err, fs.ErrPermission) && exists(s.path) {
		return l, fmt.Errorf("its login cannot be read: %w", err)
	}
	if err != nil || json.Unmarshal(data, &l) != nil {
		return login{}, nil //nolint:nilerr // A new login replaces one that is missing or damaged.
	}
	return l, nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// update lets one change at a time, in any process, see the latest login. A
// refresh token may be good only once, so a change that has begun is finished and
// saved even if it fails or the context ends.
func (s *store) update(ctx context.Context, change func(context.Context, *login) error) (login, error) {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return login{}, ctx.Err()
	}
	if s.path != "" {
		lock := flock.New(s.path + ".lock")
		defer lock.Close()
		err := os.MkdirAll(filepath.Dir(s.path), 0o700)
		if err == nil {
			_, err = lock.TryLockContext(ctx, lockPoll)
		}
		if err != nil {
			return login{}, fmt.Errorf("its login cannot be kept: %w", err)
		}
	}
	l, err := s.load()
	if err != nil {
		return l, err
	}
	before := plainjson.MustMarshal(l)
	err = change(context.WithoutCancel(ctx), &l)
	if after := plainjson.MustMarshal(l); s.path == "" {
		s.memory.Store(new(l))
	} else if !bytes.Equal(before, after) {
		if err := s.save(after); err != nil {
			return l, fmt.Errorf("its login cannot be kept: %w", err)
		}
	}
	return l, err
}

// save replaces the file in one step, so that load needs no lock.
func (s *store) save(data []byte) error {
	if string(data) == "{}" {
		return os.Remove(s.path)
	}
	file, err := os.CreateTemp(filepath.Dir(s.path), "new") // Its mode is 0600.
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	_, err = file.Write(data)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), s.path)
}
