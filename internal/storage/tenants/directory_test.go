package tenants

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
)

func directoryWith(t testing.TB, names ...string) Directory {
	d := Directory(t.TempDir())
	for _, name := range names {
		if err := d.Add(name); err != nil {
			t.Fatal(err)
		}
	}
	return d
}

func content(t testing.TB, file string) string {
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestRevokeUndoesAdd(t *testing.T) {
	d := directoryWith(t, "acme")
	before := content(t, d.ConfigFile())
	if err := errors.Join(d.Add("acme-2"), d.Revoke("acme-2")); err != nil {
		t.Fatal(err)
	}
	if after := content(t, d.ConfigFile()); after != before {
		t.Errorf("the configuration became:\n%s", after)
	}
	if _, err := os.Stat(d.Key("acme-2", Host)); err == nil {
		t.Error("the key is still there")
	}
}

func TestSeedsArePrivateAndNotInTheConfiguration(t *testing.T) {
	d := directoryWith(t, "acme")
	for _, key := range []string{d.NodeKey(), d.SystemKey(), d.Key("acme", Host), d.Key("acme", Approver), d.Key("acme", Admin)} {
		if strings.Contains(content(t, d.ConfigFile()), strings.TrimSpace(content(t, key))) {
			t.Errorf("the configuration holds %s", key)
		}
		if info, _ := os.Stat(key); info.Mode()&0o077 != 0 && runtime.GOOS != "windows" {
			t.Errorf("%s has the mode %s", key, info.Mode())
		}
	}
}

func TestRefusalsChangeNothing(t *testing.T) {
	d := directoryWith(t, "acme")
	config, key := content(t, d.ConfigFile()), content(t, d.Key("acme", Host))
	for _, test := range []struct {
		err  error
		want string
	}{
		{d.Add("acme"), "exists already"},
		{d.Add("ACME"), "exists already"},
		{d.Add("a.b"), "must be 1 to 64"},
		{d.Add("*"), "must be 1 to 64"},
		{d.Add("../x"), "must be 1 to 64"},
		{d.Add(""), "must be 1 to 64"},
		{d.Revoke("bolt"), "has no tenant"},
		{d.Revoke(".."), "has no tenant"},
	} {
		if test.err == nil || !strings.Contains(test.err.Error(), test.want) {
			t.Errorf("got %v, want %q", test.err, test.want)
		}
	}
	if content(t, d.ConfigFile()) != config || content(t, d.Key("acme", Host)) != key {
		t.Error("the directory has changed")
	}
}

func TestEditsByHandAreNotOverwritten(t *testing.T) {
	d := directoryWith(t, "acme")
	config := content(t, d.ConfigFile())
	for _, edited := range []string{
		strings.Replace(config, "{", `{"max_payload": 1000,`, 1), config + "port: 1\n", "# note\n" + config, "", "{}",
	} {
		if err := os.WriteFile(d.ConfigFile(), []byte(edited), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := d.Add("bolt"); err == nil || content(t, d.ConfigFile()) != edited {
			t.Errorf("%.30q: got %v", edited, err)
		}
	}
	if err := os.WriteFile(d.ConfigFile(), []byte("\ufeff"+strings.ReplaceAll(config, "\n", "\r\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := d.Add("bolt"); err != nil {
		t.Errorf("with a byte order mark and CRLF: %v", err)
	}
}

func TestConcurrentAddsAreAllKept(t *testing.T) {
	d := directoryWith(t)
	var want []string
	var group sync.WaitGroup
	for i := range 8 {
		name := fmt.Sprint("t", i)
		want = append(want, name)
		group.Go(func() {
			if err := d.Add(name); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if got, err := d.List(); err != nil || !slices.Equal(got, want) {
		t.Fatalf("got %v, %v", got, err)
	}
}
