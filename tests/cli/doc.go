// Package cli_test tells stories about the fabric command, one to a file in
// testdata, in the language of testscript. Every command is a real process.
// To run one story: go test ./tests/cli -run TestStories/NAME
//
// Each story has its own data directory, $FABRIC_DATA, and the file tools.json,
// which grants the MCP server t with these tools:
//
//	t_echo({...})         repeatable; returns its arguments
//	t_dump({bytes})       repeatable; returns that much text
//	t_fail({})            repeatable; fails with "quota exceeded"
//	t_read({id, until})   repeatable; returns {read: id}
//	t_pay({id, until})    an effect; returns {paid: id}
//
// The last two first append "read ID" or "pay ID" to the file ledger. If until
// is given, they then wait for a file of that name, or append "stopped ID" if
// they are told to stop. $SAMPLES is the directory of the sample exports.
//
// Beside testscript's own commands there are:
//
//	fabric ARGS...              the command itself; use "exec fabric ... &name&" for the background
//	exits CODE COMMAND ARGS...  run a command and require its exit code
//	await FILE REGEXP [COUNT]   wait until the file has that many matches, by default 1
//	eventually REGEXP COMMAND ARGS...  repeat a command until its stdout matches
//	touch FILE                  create an empty file
//	fill FILE BYTES [TEXT]      write a file of that size, repeating the text
//	bytes FILE QUOTED           write a file from the inside of a Go string literal
//	replace FILE OLD NEW        replace the first occurrence of a text
//	freeport VARIABLE           set the variable to a free loopback port
package cli_test
