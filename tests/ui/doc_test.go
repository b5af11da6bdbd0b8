// Package ui_test drives "fabric ui" in headless Chromium, on the journals of
// real runs.
//
// Its test is behind the tag "external". It needs Node 22.18 or later, "npm ci"
// in this folder, and chromium on PATH or named by CHROMIUM. If SCREENSHOTS names
// a directory, pictures of the page are saved there.
package ui_test
