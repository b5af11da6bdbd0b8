package ui

import (
	"net/http"

	"github.com/fabricfleet/fabric/internal/transport/httpguard"
)

// pageHeader marks the page's own requests. Another origin cannot send it
// without a CORS preflight, and none is ever granted.
const pageHeader = "Fabric-Page"

// The policy allows the page's own files and nothing else. With no Trusted Types
// policy, a browser refuses every way of turning text into markup.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// guardPage covers every request. The page's files hold no data, so they need no
// token, and another site may link to them.
func guardPage(token string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		if httpguard.AdmitHost(w, r, token) {
			next.ServeHTTP(w, r)
		}
	})
}

// guardData is stricter than the gateway: another port of loopback is another site.
func guardData(token string, next http.Handler) http.Handler {
	origins := http.NewCrossOriginProtection()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get(pageHeader) == "" || origins.Check(r) != nil {
			http.Error(w, "Only Fabric's own page may ask for this.", http.StatusForbidden)
			return
		}
		if httpguard.AdmitBearer(w, r, token) {
			next.ServeHTTP(w, r)
		}
	})
}
