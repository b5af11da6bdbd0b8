package mcp

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/fabricfleet/fabric/internal/support/plainjson"
)

// keyFile lets any gateway with the same StateDir take the answer to another's question.
const keyFile = "questions.key"

// signQuestion returns the state that a client hands back with its user's answer.
// The signature keeps the answer from being applied to calls that were not shown.
func (ts *tickets) signQuestion(q question) (string, error) {
	body := string(plainjson.MustMarshal(q))
	signature, err := ts.sign(body)
	return signature + "." + body, err
}

func (ts *tickets) openQuestion(state string) (q question, err error) {
	given, body, _ := strings.Cut(state, ".")
	signature, err := ts.sign(body)
	if err != nil || !hmac.Equal([]byte(given), []byte(signature)) {
		return q, errors.Join(err, errors.New("its signature is wrong"))
	}
	return q, json.Unmarshal([]byte(body), &q)
}

func (ts *tickets) sign(body string) (string, error) {
	path := filepath.Join(ts.dir, keyFile)
	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	key, err := os.ReadFile(path)
	if errors.Is(err, os.ErrNotExist) || err == nil && len(key) == 0 {
		key = []byte(rand.Text())
		err = os.WriteFile(path, key, 0o600)
	}
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(body))
	return hex.EncodeToString(mac.Sum(nil)), err
}
