package cli

import (
	"io"
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/fabricfleet/fabric/events"
)

func inputsFrom(stdin string) *inputs {
	cmd := &cobra.Command{}
	cmd.SetIn(strings.NewReader(stdin))
	cmd.SetErr(io.Discard)
	return &inputs{cmd: cmd}
}

func TestAProgramIsReadAsEditorsSaveIt(t *testing.T) {
	for name, saved := range map[string]string{
		"UTF-8":            "π.a",
		"UTF-8 with a BOM": "\ufeffπ.a",
		"UTF-16LE":         "\xff\xfe\xc0\x03.\x00a\x00",
		"UTF-16BE":         "\xfe\xff\x03\xc0\x00.\x00a",
	} {
		if code, err := inputsFrom(saved).program(stdinName); code != "π.a" || err != nil {
			t.Errorf("%s: got %q, %v", name, code, err)
		}
	}
}

func TestTheProgramLimitCountsDecodedBytes(t *testing.T) {
	largest := "\xff\xfe" + strings.Repeat(";\x00", events.MaxCodeBytes)
	if code, err := inputsFrom(largest).program(stdinName); len(code) != events.MaxCodeBytes || err != nil {
		t.Errorf("at the limit: %d bytes, %v", len(code), err)
	}
	if _, err := inputsFrom(largest + ";\x00;\x00").program(stdinName); err == nil {
		t.Error("over the limit: no error")
	}
}

func TestPayloads(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("a=b,c.txt", []byte("x\r\n\x00 \n"), 0o600); err != nil {
		t.Fatal(err)
	}
	got, err := inputsFrom("piped\n").payloads([]string{"sum=1+1=2, or so", "empty=", "handle=@@ann", "file=@a=b,c.txt", "in=@-"})
	want := map[string]string{"sum": "1+1=2, or so", "empty": "", "handle": "@ann", "file": "x\r\n\x00 \n", "in": "piped\n"}
	if err != nil || !maps.Equal(got, want) {
		t.Fatalf("got %q, %v", got, err)
	}
}

func TestBadPayloadsNameTheCause(t *testing.T) {
	for want, flags := range map[string][]string{
		`"key" must be KEY=VALUE`:                     {"key"},
		`"=value" must be KEY=VALUE`:                  {"=value"},
		`"a" is given twice`:                          {"a=1", "a=2"},
		`payload "a": missing.txt: `:                  {"a=@missing.txt"},
		"its value is not valid UTF-8":                {"a=\xff"},
		"standard input is not valid UTF-8 at line 2": {"a=@-"},
	} {
		if _, err := inputsFrom("\ufeffok\n\xe9").payloads(flags); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", flags, err, want)
		}
	}
	if _, err := inputsFrom("return 1").submission("id", stdinName, []string{"a=@-"}); err == nil || !strings.Contains(err.Error(), "only once") {
		t.Errorf("standard input twice: got %v", err)
	}
}
