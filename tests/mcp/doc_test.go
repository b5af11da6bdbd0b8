// Package mcp_test drives the fabric command as MCP clients do, in real processes.
//
// The tests behind the tag "external" use the official TypeScript client and
// reference servers. They need Node, and "npm ci" in this folder.
package mcp_test
