//go:build external

package mcp_test

import (
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fabricfleet/fabric/internal/testkit/mcptest"
)

func TestALoginInChromiumOutlastsATokenThatExpiresInMidRun(t *testing.T) {
	w := newWorkspace(t)
	w.reference("everything")
	authority := mcptest.NewAuthority(t)
	w.configure(object{"t": object{"url": authority.Guard(t, w.fake, func(*http.Request) string { return "" })}})
	before, _ := w.fabric("servers", "--mcp", w.config).Output()
	w.contains(string(before), "t: needs login", "fabric login t --mcp "+w.config)

	pageText := filepath.Join(w.fake.Dir, "page")
	login := w.fabric("login", "t", "--mcp", w.config)
	login.Env = append(login.Env, "BROWSER=node browser.mjs", "PAGE_TEXT="+pageText)
	w.equal(w.output(login), "Logged in to t.")
	var page []byte
	mcptest.Eventually(t, "the browser has closed", func() bool {
		page, _ = os.ReadFile(pageText)
		return len(page) > 0
	})
	w.contains(string(page), "Fabric is logged in")

	var result strings.Builder
	run := w.fabric("run", "-", "--mcp", w.config, "--id", "r")
	run.Stdin, run.Stdout = strings.NewReader(`
		await tools.t_pay({ id: "a" });
		await tools.t_pay({ id: "b", until: "expired" });
		return (await Promise.all([..."cdef"].map((id) => tools.t_pay({ id })))).map((r) => r.paid).join("")`), &result
	w.check(run.Start())
	w.fake.Await(t, "pay b")
	authority.Expire()
	w.fake.Touch(t, "expired")
	w.check(run.Wait())
	w.equal(result.String(), "cdef\n")
	w.equal(strings.Join(slices.Sorted(slices.Values(w.fake.Ledger())), ","), "pay a,pay b,pay c,pay d,pay e,pay f")
	w.equal(authority.Grants(), "authorization_code read, refresh_token read")

	w.check(filepath.WalkDir(filepath.Join(w.fake.Dir, "data"), func(path string, _ fs.DirEntry, err error) error {
		if data, _ := os.ReadFile(path); strings.Contains(string(data), "secret-") {
			t.Errorf("%s holds a token", path)
		}
		return err
	}))
	w.equal(w.output(w.fabric("logout", "t", "--mcp", w.config)), "Logged out of t.")
	if authority.Live() != 0 {
		t.Error("the tokens were not revoked")
	}
}
