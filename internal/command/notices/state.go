package notices

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/fabricfleet/fabric/internal/support/plainjson"
)

// stateFile is the path of what a notifier remembers between starts. An empty one keeps nothing.
type stateFile string

type state struct {
	Delivered told `json:"delivered"`
}

// load refuses a file that something else wrote, since save would overwrite it.
func (f stateFile) load() (told, error) {
	content, err := os.ReadFile(string(f))
	// It is not synced, so a loss of power can leave it empty. That only repeats notices.
	content = bytes.TrimSpace(bytes.TrimPrefix(content, []byte("\ufeff")))
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(content) == 0 {
		return told{}, nil
	}
	if err != nil {
		return nil, err
	}
	var saved state
	if json.Unmarshal(content, &saved) != nil || saved.Delivered == nil {
		return nil, fmt.Errorf("%s is not a record of notices; choose another file, or remove it to have the open ones sent again", f)
	}
	return saved.Delivered, nil
}

func (f stateFile) save(delivered told) error {
	if f == "" || delivered == nil {
		return nil
	}
	draft := string(f) + ".tmp"
	if err := os.WriteFile(draft, plainjson.MustMarshal(state{delivered}), 0o600); err != nil {
		return err
	}
	return os.Rename(draft, string(f))
}
