package globals

import (
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding"
	"encoding/base64"
	"errors"
	"hash"
	"strings"
)

var hashes = map[string]func() hash.Hash{"SHA-1": sha1.New, "SHA-256": sha256.New, "SHA-384": sha512.New384, "SHA-512": sha512.New}

// continueDigest takes "algorithm|state|data" and gives "state|digest so far", all
// bytes in base64. Data comes in pieces so that the guest can be stopped between them.
func continueDigest(arg string) (string, error) {
	fields := strings.Split(arg, "|")
	newHash := hashes[fields[0]]
	if newHash == nil || len(fields) != 3 {
		return "", errors.New("the request for a digest is malformed")
	}
	sum := newHash()
	state, stateErr := base64.StdEncoding.DecodeString(fields[1])
	if len(state) > 0 {
		stateErr = sum.(encoding.BinaryUnmarshaler).UnmarshalBinary(state)
	}
	data, dataErr := base64.StdEncoding.DecodeString(fields[2])
	sum.Write(data)
	state, err := sum.(encoding.BinaryMarshaler).MarshalBinary()
	return base64.StdEncoding.EncodeToString(state) + "|" + base64.StdEncoding.EncodeToString(sum.Sum(nil)), errors.Join(stateErr, dataErr, err)
}
