package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/host"
)

// stdinName stands for standard input where a file is expected.
const stdinName = "-"

// inputs reads a run's program and payloads.
type inputs struct {
	cmd       *cobra.Command
	stdinUsed bool
}

func (in *inputs) submission(id, path string, payloadFlags []string) (host.Program, error) {
	code, err := in.program(path)
	if err != nil {
		return host.Program{}, err
	}
	payloads, err := in.payloads(payloadFlags)
	return host.Program{ID: id, Code: code, Payloads: payloads}, err
}

func (in *inputs) program(path string) (string, error) {
	code, _, err := in.read(path, events.MaxCodeBytes)
	if errors.Is(err, errTooLarge) {
		return "", fmt.Errorf("the program is over the limit of %d bytes (1 MiB); pass data with --payload", events.MaxCodeBytes)
	}
	if err != nil {
		return "", fmt.Errorf("cannot read the program: %w", err)
	}
	if strings.TrimSpace(code) == "" {
		notef(in.cmd, "The program in %s is empty.", displayName(path))
	}
	return code, nil
}

// payloads reads the values of --payload.
func (in *inputs) payloads(flags []string) (map[string]string, error) {
	payloads := map[string]string{}
	room := events.MaxPayloadBytes
	for _, flag := range flags {
		key, value, ok := strings.Cut(flag, "=")
		if !ok || key == "" || !utf8.ValidString(key) {
			return nil, fmt.Errorf("--payload %.80q must be KEY=VALUE or KEY=@FILE", flag)
		}
		if _, repeated := payloads[key]; repeated {
			return nil, fmt.Errorf("the payload %q is given twice", key)
		}
		value, err := in.payload(key, value, room)
		if errors.Is(err, errTooLarge) {
			return nil, fmt.Errorf("the payload %q takes the payloads over their limit of %d bytes (8 MiB)", key, events.MaxPayloadBytes)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot read the payload %q: %w", key, err)
		}
		payloads[key] = value
		room -= len(value)
	}
	return payloads, nil
}

func (in *inputs) payload(key, value string, room int) (string, error) {
	path, marked := strings.CutPrefix(value, "@")
	if !marked || strings.HasPrefix(path, "@") { // "@@" spells a value that starts with "@".
		return path, checkText([]byte(path), "its value", room)
	}
	text, hadMark, err := in.read(path, room)
	if hadMark && err == nil {
		notef(in.cmd, "The payload %q is the text of %s without its byte order mark.", key, displayName(path))
	}
	return text, err
}

var errTooLarge = errors.New("too large")

// read returns a file's text, and whether a byte order mark named its encoding.
func (in *inputs) read(path string, limit int) (text string, hadMark bool, err error) {
	source := in.cmd.InOrStdin()
	if path != stdinName {
		file, err := os.Open(path)
		if err != nil {
			return "", false, pathProblem(err)
		}
		defer file.Close()
		source = file
	} else if in.stdinUsed {
		return "", false, errors.New("standard input can be read only once")
	}
	in.stdinUsed = in.stdinUsed || path == stdinName

	// UTF-16 takes up to twice the room, and its mark two bytes more.
	saved, err := io.ReadAll(io.LimitReader(source, 2*int64(limit)+4))
	if err != nil {
		return "", false, pathProblem(err)
	}
	decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), saved)
	if err != nil {
		return "", false, fmt.Errorf("%s: %w", displayName(path), err)
	}
	return string(decoded), !bytes.Equal(saved, decoded), checkText(decoded, displayName(path), limit)
}

func checkText(text []byte, name string, limit int) error {
	if len(text) > limit {
		return errTooLarge
	}
	if utf8.Valid(text) {
		return nil
	}
	line := 1
	for row := range bytes.Lines(text) {
		if !utf8.Valid(row) {
			break
		}
		line++
	}
	return fmt.Errorf("%s is not valid UTF-8 at line %d; save it as UTF-8, or encode binary data as base64", name, line)
}

func displayName(path string) string {
	if path == stdinName {
		return "standard input"
	}
	return path
}

// pathProblem leaves out the name of the system call.
func pathProblem(err error) error {
	if problem, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("%s: %w", problem.Path, problem.Err)
	}
	return err
}
