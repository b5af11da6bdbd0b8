package section

import (
	"cmp"
	"math/bits"
	"slices"
	"strings"
	"unicode"
)

// SearchVersion changes whenever Search, Describe or Closest may answer
// differently. Programs see those answers, so it is part of the engine's identity.
const SearchVersion = "2"

const (
	nameWeight        = 3
	descriptionWeight = 1
	// maxQueryBytes bounds a search's cost. The rest of a longer query is ignored.
	maxQueryBytes = 1024
	// minPrefixBytes keeps "a" and "to" from matching every word that starts with them.
	minPrefixBytes = 3
)

// Match is one result of Search.
type Match struct {
	Name        string `json:"name"`
	Description string `json:"description"`
}

type searchIndex struct {
	words    []string // sorted, so that words with one prefix are adjacent
	postings map[string][]posting
}

type posting struct{ tool, weight int }

func (c *Catalog) buildSearchIndex() *searchIndex {
	index := &searchIndex{postings: map[string][]posting{}}
	for i, tool := range c.Tools() {
		weights := map[string]int{}
		for _, word := range words(tool.Name) {
			weights[word] += nameWeight
		}
		for _, word := range words(tool.Description) {
			weights[word] += descriptionWeight
		}
		for word, weight := range weights {
			if index.postings[word] == nil {
				index.words = append(index.words, word)
			}
			index.postings[word] = append(index.postings[word], posting{i, weight})
		}
	}
	slices.Sort(index.words)
	return index
}

// Search returns at most limit tools, best first, and never nil. A word of the
// query weighs three times as much in a name as in a description, more if few
// tools have it, and half if it only starts a longer word. Ties keep the
// catalog's order. A blank query or "*" lists the tools.
func (c *Catalog) Search(query string, limit int) []Match {
	tools := c.Tools()
	scores := make([]int, len(tools))
	// Scores are integers, because replay must rank alike on every processor.
	for _, word := range words(query[:min(len(query), maxQueryBytes)]) {
		hits := c.searchIndex().lookUp(word)
		for tool, weight := range hits {
			scores[tool] += weight * bits.Len(uint(len(tools)/len(hits)))
		}
	}
	listAll := trim(query) == "" || trim(query) == "*"
	exact, hasExact := c.byName[trim(query)]
	var ranked []int
	for i, score := range scores {
		if (score > 0 || listAll) && (!hasExact || i != exact) {
			ranked = append(ranked, i)
		}
	}
	slices.SortFunc(ranked, func(a, b int) int { return cmp.Or(scores[b]-scores[a], a-b) })
	if hasExact {
		ranked = slices.Insert(ranked, 0, exact)
	}
	matches := make([]Match, max(0, min(limit, len(ranked))))
	for i := range matches {
		matches[i] = Match{Name: tools[ranked[i]].Name, Description: tools[ranked[i]].Description}
	}
	return matches
}

// lookUp returns the weight of word in each tool that has it.
func (index *searchIndex) lookUp(word string) map[int]int {
	hits := map[int]int{}
	for _, p := range index.postings[word] {
		hits[p.tool] = 2 * p.weight
	}
	// One Chinese character is a whole word, and three bytes long.
	if len(word) < minPrefixBytes {
		return hits
	}
	first, _ := slices.BinarySearch(index.words, word)
	for _, longer := range index.words[first:] {
		if !strings.HasPrefix(longer, word) {
			break
		}
		for _, p := range index.postings[longer] {
			hits[p.tool] = max(hits[p.tool], p.weight)
		}
	}
	return hits
}

// words returns the distinct words of text, in lower case and singular.
// Neighbours with nothing between them also count as one: "GitHub" gives "git", "hub" and "github".
func words(text string) []string {
	var found []string
	add := func(word []rune) { found = append(found, singular(strings.ToLower(string(word)))) }
	for field := range strings.FieldsFuncSeq(text, isWordBreak) {
		runes := []rune(field)
		previous, start := 0, 0
		for end := 1; end <= len(runes); end++ {
			if end == len(runes) || startsWord(runes, end) {
				add(runes[start:end])
				if previous < start {
					add(runes[previous:end])
				}
				previous, start = start, end
			}
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

func isWordBreak(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) }

// isUnspaced reports a script that has no spaces, where each character is indexed alone.
func isUnspaced(r rune) bool {
	return r > unicode.MaxASCII && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
}

// startsWord finds the humps in getUser and HTTPServer, but not in IDs.
func startsWord(runes []rune, i int) bool {
	if isUnspaced(runes[i]) || isUnspaced(runes[i-1]) {
		return true
	}
	if !unicode.IsUpper(runes[i]) {
		return false
	}
	return !unicode.IsUpper(runes[i-1]) || i+2 < len(runes) && unicode.IsLower(runes[i+1]) && unicode.IsLower(runes[i+2])
}

// singular maps an English noun's two forms to one key, which need not be a word.
func singular(word string) string {
	if len(word) > 2 && !strings.HasSuffix(word, "ss") && !strings.HasSuffix(word, "us") {
		word = strings.TrimSuffix(word, "s")
	}
	if stem, ok := strings.CutSuffix(word, "ie"); ok && len(stem) > 1 {
		return stem + "y"
	}
	for _, ending := range []string{"che", "she", "sse", "use", "xe"} {
		if len(word) > len(ending) && strings.HasSuffix(word, ending) {
			return word[:len(word)-1]
		}
	}
	return word
}
