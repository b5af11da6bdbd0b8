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

func TestAnErrorResultLosesTheConfigsKeysAndStaysJSON(t *testing.T) {
	var got string
	target := Target{URL: "http://me:url-secret@localhost/", Headers: map[string]string{"Authorization": "Bearer password", "X-Account": "12345678"}}
	c, err := newCarrier(target, func(msg *message) { got = string(msg.Result) })
	if err != nil {
		t.Fatal(err)
	}
	for result, want := range map[string]string{
		`{"isError": true,"text":"password url-secret 12345678","n":12345678}`: `{"isError": true,"text":"[hidden] [hidden] [hidden]","n":12345678}`,
		`{"isError":false,"text":"password 12345678"}`:                         `{"isError":false,"text":"password 12345678"}`,
	} {
		if c.receive(&message{Result: []byte(result)}); got != want {
			t.Errorf("%s became %s, want %s", result, got, want)
		}
	}
}
