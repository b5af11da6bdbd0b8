package wire

import (
	"net/url"
	"strings"
	"testing"
)

func FuzzToken(f *testing.F) {
	for _, id := range []string{"a.b/é", "*", ">", "a b", "%2E", "\xff\x00", "+"} {
		f.Add(id)
	}
	f.Fuzz(func(t *testing.T, id string) {
		token := Token(id)
		if back, err := url.PathUnescape(token); err != nil || back != id || strings.ContainsAny(token, ".*> \t\r\n") {
			t.Errorf("%q became %q, and then %q: %v", id, token, back, err)
		}
	})
}

func TestRunSubject(t *testing.T) {
	if got := RunSubject("acme", "a.b/é"); got != "fabric.acme.run.a%2Eb%2F%C3%A9" {
		t.Error(got)
	}
}

func TestNamesAndIDs(t *testing.T) {
	for text, want := range map[string]struct{ name, id bool }{
		"a_B-9":                  {true, true},
		strings.Repeat("a", 64):  {true, true},
		strings.Repeat("a", 65):  {false, true},
		strings.Repeat("é", 100): {false, true},
		strings.Repeat("a", 201): {},
		"a.b *":                  {false, true},
		"":                       {},
		"a\n":                    {},
		"\xff":                   {},
	} {
		if name, id := CheckName("tenant", text), CheckID("run ID", text); (name == nil) != want.name || (id == nil) != want.id {
			t.Errorf("%q: as a name %v, as an ID %v", text, name, id)
		}
	}
}
