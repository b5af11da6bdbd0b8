package section

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// deprecation matches a description that calls its own tool deprecated.
var deprecation = regexp.MustCompile(`DEPRECATED|(^|[.\n] *|[\[(@])[Dd]eprecated`)

// rank orders the tools' claims to room.
func rank(tool Tool) int {
	switch {
	case tool.Pinned:
		return 0
	case deprecation.MatchString(tool.Description):
		return 2
	}
	return 1
}

// rankTools returns the indexes of the tools that may be declared: by rank, and then shortest first.
func (c *Catalog) rankTools() (ranked []int) {
	ranks, costs := make([]int, len(c.Tools())), make([]int, len(c.Tools()))
	for i, member := range c.members() {
		if member != "" {
			ranked, ranks[i], costs[i] = append(ranked, i), rank(c.Tools()[i]), length(member)
		}
	}
	slices.SortStableFunc(ranked, func(a, b int) int { return cmp.Or(ranks[a]-ranks[b], costs[a]-costs[b]) })
	return ranked
}

// withinBudget returns how many of the ranked tools are declared.
func (c *Catalog) withinBudget(ranked []int, chars int) int {
	for n, i := range ranked {
		if chars -= length(c.members()[i]); chars < 0 && !c.Tools()[i].Pinned {
			return n
		}
	}
	return len(ranked)
}

// OverBudget names the tools that a section with this token budget has no room to declare.
func (c *Catalog) OverBudget(tokens int) (names []string) {
	ranked := c.ranked()
	for _, i := range ranked[c.withinBudget(ranked, tokens*charsPerToken):] {
		names = append(names, c.Tools()[i].Name)
	}
	return names
}

// nameList names as many of the tools as fit, in the catalog's order, and counts
// the rest of the total. It is empty if none fits.
func (c *Catalog) nameList(ranked []int, total, chars int) string {
	fitting := 0
	for _, i := range ranked {
		if chars -= length(c.toolKey(i) + ", "); chars < 0 {
			break
		}
		fitting++
	}
	var names []string
	for _, i := range slices.Sorted(slices.Values(ranked[:fitting])) {
		names = append(names, c.toolKey(i))
	}
	if fitting > 0 && fitting < total {
		names = append(names, "and "+strconv.Itoa(total-fitting)+" more")
	}
	return strings.Join(names, ", ")
}
