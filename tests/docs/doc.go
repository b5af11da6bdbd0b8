// Package docs keeps the manual true. Its tests run the pages' commands,
// compile their Go, and follow their links.
package docs
