package section

import (
	"slices"
	"strings"
	"unicode"
)

// maxComparedChars bounds the edit distance between two names, which is quadratic.
const maxComparedChars = 64

// spelling is a granted name, prepared for comparison.
type spelling struct {
	name   string
	folded []rune
	words  []string
}

func (c *Catalog) buildSpellings() []spelling {
	names := each(c.Tools(), func(tool Tool) string { return tool.Name })
	for _, provider := range c.Providers() {
		for _, action := range provider.Actions {
			names = append(names, provider.Name+"."+action.Name)
		}
	}
	return each(names, func(name string) spelling { return spelling{name, fold(name), words(name)} })
}

// Closest returns at most limit granted tool names and action refs that
// resemble name, nearest first. It returns none if nothing comes near.
func (c *Catalog) Closest(name string, limit int) []string {
	name = name[:min(len(name), 4*maxToolNameChars)]
	wanted, wantedWords := fold(name), words(name)
	type candidate struct {
		name string
		cost int
	}
	var near []candidate
	for _, granted := range c.spellings() {
		distance := editDistance(wanted, granted.folded)
		shared := 0
		for _, word := range granted.words {
			if _, ok := slices.BinarySearch(wantedWords, word); ok && len(word) > 1 {
				shared++
			}
		}
		longest := max(len(wanted), len(granted.folded))
		if shared == 0 && 2*distance > longest {
			continue
		}
		// A slip of the keys comes first. After it, shared words count for more than
		// spelling, so that read_file finds filesystem_read_file before read_mail.
		cost := distance
		if distance > min(2, longest/3) {
			cost += 4 * maxComparedChars * (1 + len(wantedWords) - shared)
		}
		near = append(near, candidate{granted.name, cost})
	}
	slices.SortStableFunc(near, func(a, b candidate) int { return a.cost - b.cost })
	names := make([]string, max(0, min(limit, len(near))))
	for i := range names {
		names[i] = near[i].name
	}
	return names
}

// fold drops case and punctuation. Of a long name it keeps the end, since the
// tools of one server share their beginning.
func fold(name string) []rune {
	runes := []rune(strings.Map(func(r rune) rune {
		if isWordBreak(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name))
	return runes[max(0, len(runes)-maxComparedChars):]
}

// editDistance counts insertions, deletions, substitutions and swaps of neighbours.
func editDistance(a, b []rune) int {
	var rows [3][maxComparedChars + 1]int
	older, previous, current := &rows[0], &rows[1], &rows[2]
	for j := range len(b) + 1 {
		previous[j] = j
	}
	for i := range a {
		current[0] = i + 1
		for j := range b {
			best := previous[j]
			if a[i] != b[j] {
				best = 1 + min(best, previous[j+1], current[j])
				if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
					best = min(best, older[j-1]+1)
				}
			}
			current[j+1] = best
		}
		older, previous, current = previous, current, older
	}
	return previous[len(b)]
}
