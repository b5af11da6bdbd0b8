// Package manual lets tests read the manual's pages and follow their commands.
package manual

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var heading = regexp.MustCompile(`^#{1,6} `)

// Page is a Markdown file, split into its fenced blocks and the rest.
type Page struct {
	Blocks   []Block
	Headings []string // With their # signs.
	Prose    string
}

// Block is a fenced block of code.
type Block struct {
	Language, Text string
	// Under holds the headings that enclose the block, with their # signs.
	Under []string
	// Prints is the text block that follows this one with no prose between.
	Prints string
}

// Read parses the Markdown file at path.
func Read(t testing.TB, path string) Page {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var page Page
	var open *Block
	var under []string
	var prose strings.Builder
	adjacent := false
	for line := range strings.Lines(strings.ReplaceAll(string(content), "\r\n", "\n")) {
		language, fence := strings.CutPrefix(strings.TrimSpace(line), "```")
		switch {
		case fence && open == nil:
			open = &Block{Language: language, Under: slices.Clone(under)}
		case fence:
			if adjacent && open.Language == "text" {
				page.Blocks[len(page.Blocks)-1].Prints = open.Text
			}
			page.Blocks, open, adjacent = append(page.Blocks, *open), nil, true
		case open != nil:
			open.Text += line
		default:
			prose.WriteString(line)
			adjacent = adjacent && line == "\n"
			if level := heading.FindString(line); level != "" {
				under = slices.DeleteFunc(under, func(outer string) bool { return len(heading.FindString(outer)) >= len(level) })
				under = append(under, strings.TrimSpace(line))
				page.Headings = append(page.Headings, strings.TrimSpace(line))
			}
		}
	}
	if open != nil {
		t.Fatalf("%s: a block is not closed", path)
	}
	page.Prose = prose.String()
	return page
}

// Joined returns the text of the blocks in one language that stand under a heading.
func (p Page) Joined(language, heading string) string {
	var text strings.Builder
	for _, block := range p.Blocks {
		if block.Language == language && slices.Contains(block.Under, heading) {
			text.WriteString(block.Text)
		}
	}
	return text.String()
}

// Shows reports whether output is what a page shows, where … stands for any text within a line.
func Shows(shown, output string) bool {
	return regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(shown), "…", ".*") + "$").MatchString(output)
}
