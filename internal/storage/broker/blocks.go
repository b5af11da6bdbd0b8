package broker

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/minio/highwayhash"
	"github.com/nats-io/nats-server/v2/server"
	"golang.org/x/crypto/chacha20"
	"golang.org/x/crypto/chacha20poly1305"
)

// This file reads NATS's block files (nats-server 2.15.3, filestore.go). NATS has
// no way to check one that leaves it as it is: it cuts the file at the first bad
// byte, and says nothing. A record is, in little-endian,
//
//	length(4) sequence(8) time(8) subjectLength(2) subject [headersLength(4) headers] data checksum(8)
const (
	recordHead    = 22
	checksumBytes = 8
	// hasHeaders is a bit of the length, and sequenceFlags mark a deleted message.
	hasHeaders    = 1 << 31
	sequenceFlags = 3 << 62
	// compressedBlock opens the blocks of a stream that an operator has set to compress.
	compressedBlock = "cmp"
)

// streamDir is one of Fabric's streams on disk.
type streamDir struct {
	settings *server.Options
	// id is the path below JetStream's directory: ACCOUNT/streams/NAME.
	id string
}

func fabricStreams(settings *server.Options) []string {
	return inStore(settings, "*/streams/"+streamPrefix+"*")
}

const streamPrefix = "FABRIC_"

func (d streamDir) name() string { return path.Base(d.id) }

func (d streamDir) path(below ...string) string {
	return filepath.Join(d.settings.StoreDir, server.JetStreamStoreDir, d.id, filepath.Join(below...))
}

// blocks returns the stream's blocks, oldest first.
func (d streamDir) blocks() ([]block, error) {
	entries, err := os.ReadDir(d.path("msgs"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var blocks []block
	for _, entry := range entries {
		digits, isBlock := strings.CutSuffix(entry.Name(), ".blk")
		if index, err := strconv.Atoi(digits); isBlock && err == nil {
			blocks = append(blocks, block{d, index})
		}
	}
	slices.SortFunc(blocks, func(a, b block) int { return a.index - b.index })
	return blocks, nil
}

type block struct {
	stream streamDir
	index  int
}

func (b block) name() string { return fmt.Sprint(b.index, ".blk") }
func (b block) path() string { return b.stream.path("msgs", b.name()) }

func (b block) keyPath() string { return b.stream.path("msgs", fmt.Sprint(b.index, ".key")) }

func (b block) isEncrypted() bool {
	_, err := os.Stat(b.keyPath())
	return err == nil
}

// contents is a block, divided into what is sound and what is not.
type contents struct {
	records [][]byte
	// last is the highest sequence that a sound record names.
	last uint64
	// firstBad is the offset of the first byte outside a sound record, or -1.
	firstBad int
	// broken is set if a sound record follows that byte.
	broken bool
	// cutShort is set if the block ends partway through a record.
	cutShort bool
}

var errSealed = errors.New("the block cannot be decoded")

// read returns errSealed for a block that is compressed, or that no key opens.
func (b block) read() (contents, error) {
	c := contents{firstBad: -1}
	data, err := os.ReadFile(b.path())
	if err != nil || len(data) == 0 {
		return c, err
	}
	if err := b.crypt(data); err != nil {
		return c, err
	}
	if bytes.HasPrefix(data, []byte(compressedBlock)) {
		return c, errSealed
	}
	key := sha256.Sum256(fmt.Appendf(nil, "%s-%d", b.stream.name(), b.index))
	digest, err := highwayhash.New64(key[:])
	if err != nil {
		return c, err
	}
	for at := 0; at < len(data); {
		rest := data[at:]
		length := recordLength(rest)
		if length <= len(rest) && isSound(rest[:length], digest) {
			c.records, c.broken = append(c.records, rest[:length]), c.firstBad >= 0
			c.last = max(c.last, binary.LittleEndian.Uint64(rest[4:])&^sequenceFlags)
			at += length
			continue
		}
		if c.firstBad < 0 {
			// The checksum leaves out the length, so a whole record may have a wrong one.
			c.firstBad, c.cutShort = at, length > len(rest) && !isSound(rest, digest)
		}
		at++
	}
	return c, nil
}

func recordLength(rest []byte) int {
	if len(rest) < recordHead {
		return recordHead
	}
	return int(binary.LittleEndian.Uint32(rest) &^ hasHeaders)
}

func isSound(record []byte, digest hash.Hash64) bool {
	if len(record) < recordHead+checksumBytes {
		return false
	}
	// A commit's subject is short, which spares most guesses at an offset the hash.
	subjectEnd, end := recordHead+int(binary.LittleEndian.Uint16(record[20:])), len(record)-checksumBytes
	dataStart := subjectEnd
	if binary.LittleEndian.Uint32(record)&hasHeaders != 0 {
		dataStart += 4
	}
	if dataStart > end || subjectEnd > server.MAX_CONTROL_LINE_SIZE {
		return false
	}
	digest.Reset()
	digest.Write(record[4:20])
	digest.Write(record[recordHead:subjectEnd])
	digest.Write(record[dataStart:end])
	return digest.Sum64() == binary.LittleEndian.Uint64(record[end:])
}

// salvage keeps the block's sound records, of which NATS would keep only those
// before the damage.
func (b block) salvage() error {
	c, err := b.read()
	if errors.Is(err, errSealed) {
		return os.Remove(b.path())
	}
	if err != nil {
		return err
	}
	data := slices.Concat(c.records...)
	if err := b.crypt(data); err != nil {
		return err
	}
	if err := writeDurably(b.path()+".tmp", data); err != nil {
		return err
	}
	return os.Rename(b.path()+".tmp", b.path())
}

// crypt decrypts or encrypts a whole block in place, if it has a key.
func (b block) crypt(data []byte) error {
	sealed, err := os.ReadFile(b.keyPath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	account, _, _ := strings.Cut(b.stream.id, "/")
	for _, secret := range []string{b.stream.settings.JetStreamKey, b.stream.settings.JetStreamOldKey} {
		mac := hmac.New(sha256.New, []byte(secret))
		fmt.Fprintf(mac, "%s%s:%d", account, b.stream.name(), b.index)
		if keystream := unseal(mac.Sum(nil), sealed); keystream != nil {
			keystream.XORKeyStream(data, data)
			return nil
		}
	}
	return errSealed
}

// unseal tries both of NATS's ciphers on a block's key file. The constructors fail
// only for a key of another size.
func unseal(key, sealed []byte) cipher.Stream {
	open := func(aead cipher.AEAD) (seed, nonce []byte) {
		if size := aead.NonceSize(); len(sealed) > size {
			seed, _ = aead.Open(nil, sealed[:size], sealed[size:], nil)
			nonce = sealed[:size]
		}
		return seed, nonce
	}
	chacha, _ := chacha20poly1305.NewX(key)
	if keystream, err := chacha20.NewUnauthenticatedCipher(open(chacha)); err == nil {
		return keystream
	}
	outer, _ := aes.NewCipher(key)
	gcm, _ := cipher.NewGCMWithNonceSize(outer, aes.BlockSize)
	seed, nonce := open(gcm)
	if inner, err := aes.NewCipher(seed); err == nil {
		return cipher.NewCTR(inner, nonce)
	}
	return nil
}

func writeDurably(name string, data []byte) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, privateFileMode)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Sync(), file.Close())
}
