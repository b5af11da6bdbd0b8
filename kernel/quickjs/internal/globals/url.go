package globals

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/nlnwa/whatwg-url/url"
)

const (
	// maxURLBytes is also Chromium's limit.
	maxURLBytes = 2 << 20

	// maxURLHeadBytes bounds what comes before the query, where the parser's
	// cost is quadratic. The body of a data URL does not count.
	maxURLHeadBytes = 8 << 10
)

// urlRequest asks to parse Input against Base and then, if Part is given, to set that part to Value.
type urlRequest struct {
	Input string  `json:"input"`
	Base  *string `json:"base"`
	Part  string  `json:"part"`
	Value string  `json:"value"`
}

var urlSetters = map[string]func(*url.Url, string){
	"protocol": (*url.Url).SetProtocol,
	"username": (*url.Url).SetUsername,
	"password": (*url.Url).SetPassword,
	"host":     (*url.Url).SetHost,
	"hostname": (*url.Url).SetHostname,
	"port":     (*url.Url).SetPort,
	"pathname": (*url.Url).SetPathname,
	"search":   (*url.Url).SetSearch,
	"hash":     (*url.Url).SetHash,
}

// parseURL answers a urlRequest with the URL's parts as JSON, or with null if it is not a URL.
func parseURL(arg string) (string, error) {
	var request urlRequest
	if err := json.Unmarshal([]byte(arg), &request); err != nil {
		return "", err
	}
	if err := request.checkSize(); err != nil {
		return "", err
	}
	u, ok := request.resolve()
	if !ok {
		return "null", nil
	}
	if set := urlSetters[request.Part]; set != nil {
		set(u, request.Value)
	}
	parts, err := json.Marshal(map[string]string{
		"href": u.Href(false), "origin": origin(u), "protocol": u.Protocol(),
		"username": u.Username(), "password": u.Password(),
		"host": u.Host(), "hostname": u.Hostname(), "port": u.Port(),
		"pathname": u.Pathname(), "search": u.Search(), "hash": u.Hash(),
	})
	return string(parts), err
}

func (r urlRequest) resolve() (*url.Url, bool) {
	if r.Base == nil {
		u, err := url.Parse(r.Input)
		return u, err == nil
	}
	base, err := url.Parse(*r.Base)
	if err != nil {
		return nil, false
	}
	u, err := base.Parse(r.Input)
	return u, err == nil
}

func (r urlRequest) checkSize() error {
	total, head := len(r.Input)+len(r.Value), headBytes(r.Input)
	if r.Base != nil {
		total, head = total+len(*r.Base), head+headBytes(*r.Base)
	}
	if r.Part != "search" && r.Part != "hash" {
		head += len(r.Value)
	}
	if total > maxURLBytes || head > maxURLHeadBytes {
		return fmt.Errorf("a URL may have %d bytes, of which %d before its query: handle a longer one as a string", maxURLBytes, maxURLHeadBytes)
	}
	return nil
}

func headBytes(address string) int {
	// A letter after the colon makes the path opaque, and so cheap to parse.
	if body, ok := strings.CutPrefix(address, "data:"); ok && body != "" && body[0] > '/' {
		return 0
	}
	if end := strings.IndexAny(address, "?#"); end >= 0 {
		return end
	}
	return len(address)
}

func origin(u *url.Url) string {
	switch u.Scheme() {
	case "http", "https", "ws", "wss", "ftp":
		return u.Protocol() + "//" + u.Host()
	case "blob":
		if inner, err := url.Parse(u.Pathname()); err == nil && (inner.Scheme() == "http" || inner.Scheme() == "https") {
			return origin(inner)
		}
	}
	return "null"
}
