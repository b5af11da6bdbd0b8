package globals

import (
	"encoding/json"
	"strconv"
	"strings"
	"testing"
)

func TestCallRefusesBadRequests(t *testing.T) {
	for _, fn := range []string{"url", "compare", "unknown"} {
		if got, err := Call(fn, "{"); err == nil {
			t.Errorf("%s answered %q", fn, got)
		}
	}
}

// A panic in the parser would stop more than the program that caused it.
func FuzzURL(f *testing.F) {
	f.Add("../b?x#y", "https://u:p@example.com:8/a", "host", "é.example:1")
	f.Add("file:///C|/..", "x:y", "pathname", "\\..\x00")
	f.Add("//[::1.2.3.4]", "ws://0x7f.1", "protocol", "file")
	f.Add("#a", "data:,", "search", "")
	f.Fuzz(func(t *testing.T, input, base, part, value string) {
		request, err := json.Marshal(urlRequest{Input: input, Base: &base, Part: part, Value: value})
		if err != nil {
			t.Fatal(err)
		}
		got, err := Call("url", string(request))
		var parts map[string]string
		if err == nil && (json.Unmarshal([]byte(got), &parts) != nil || parts != nil && parts["href"] == "") {
			t.Fatalf("the answer is %q", got)
		}
	})
}

func FuzzCompareIsAntisymmetric(f *testing.F) {
	f.Add("a09", "A9", "variant", true)
	f.Add("и\u0306", "เก", "case", false)
	f.Add("\x01-\u0301", "\uffff\U0010ffff٣", "accent", true)
	f.Fuzz(func(t *testing.T, a, b, sensitivity string, flag bool) {
		if strings.Contains(a+b+sensitivity, "\x00") {
			t.Skip("NUL separates the fields")
		}
		order := func(a, b string) int {
			got, err := Call("compare", strings.Join([]string{sensitivity, "false", strconv.FormatBool(flag), strconv.FormatBool(flag), a, b}, "\x00"))
			if err != nil {
				t.Skip(err)
			}
			n, err := strconv.Atoi(got)
			if err != nil {
				t.Fatal(err)
			}
			return n
		}
		if order(a, b) != -order(b, a) || order(a, a) != 0 {
			t.Fatalf("%q and %q have no consistent order", a, b)
		}
	})
}
