package mcpclient

import "testing"

func TestASecretIsHiddenHoweverJSONSpellsIt(t *testing.T) {
	for text, want := range map[string]string{
		`"ab/cd+ef="`:                  `"[hidden]"`,
		`"ab\/cd+ef="`:                 `"[hidden]"`,
		`"ab/cd\u002Bef\u003d"`:        `"[hidden]"`,
		`"{\"t\":\"ab\\\/cd+ef=\"}"`:   `"{\"t\":\"[hidden]\"}"`,
		`"ab cd ef, and not ab/cd+ef"`: `"ab cd ef, and not ab/cd+ef"`,
	} {
		if got := string(hide([]byte(text), "ab/cd+ef=")); got != want {
			t.Errorf("%s became %s, want %s", text, got, want)
		}
	}
}
