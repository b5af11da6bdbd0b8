package main

import (
	"encoding/json"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
)

// bank stands in for a payment service that takes idempotency keys. Each charge
// is a file in this directory, named after its key.
type bank string

type receipt struct {
	ID    string `json:"id"`
	Cents int    `json:"cents"`
}

// charge takes the money once for each key, and gives every repeat the first receipt.
func (b bank) charge(key string, cents int) (charged receipt, err error) {
	if err := os.MkdirAll(string(b), 0o700); err != nil {
		return charged, err
	}
	draft, err := os.CreateTemp(string(b), "draft")
	if err != nil {
		return charged, err
	}
	defer os.Remove(draft.Name())
	if err := errors.Join(json.NewEncoder(draft).Encode(receipt{key, cents}), draft.Sync(), draft.Close()); err != nil {
		return charged, err
	}

	// A link is atomic and fails if its name is taken, so one of any racing hosts wins.
	path := filepath.Join(string(b), url.QueryEscape(key)+".json")
	if err := os.Link(draft.Name(), path); err != nil && !errors.Is(err, fs.ErrExist) {
		return charged, err
	}
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &charged)
	}
	return charged, err
}
