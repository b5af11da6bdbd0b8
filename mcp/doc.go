// Package mcp connects Fabric to the Model Context Protocol in both directions.
// Servers makes the tools of configured MCP servers into a host's tools, and
// Gateway offers a host to any MCP client.
//
// An effect is sent to its server at most once. If the server is lost before it
// answers, the call may have run, and the run ends. A call that provably never
// arrived is an ordinary failure, and a repeatable one is sent again.
package mcp
