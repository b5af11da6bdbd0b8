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

// prefixed splits an identifier after its first word, which is usually a server's name.
var prefixed = regexp.MustCompile(`^([A-Za-z0-9]+)_([\w$]+)$`)

// groupedNames is like nameList, but spells a shared prefix once, and then says so.
func (c *Catalog) groupedNames(ranked []int, chars int) string {
	split := func(i int) (prefix, rest string) {
		if parts := prefixed.FindStringSubmatch(c.toolKey(i)); parts != nil {
			return parts[1], parts[2]
		}
		return "", c.toolKey(i)
	}
	fitting, seen := 0, map[string]bool{}
	for _, i := range ranked {
		prefix, rest := split(i)
		cost := length(rest + ",")
		if prefix == "" {
			cost++
		} else if !seen[prefix] {
			cost += length(prefix + "_{} ")
		}
		if chars -= cost; chars < 0 {
			break
		}
		fitting, seen[prefix] = fitting+1, true
	}
	if fitting == 0 {
		return ""
	}
	var prefixes []string
	groups := map[string][]string{}
	for _, i := range slices.Sorted(slices.Values(ranked[:fitting])) {
		prefix, rest := split(i)
		if groups[prefix] == nil {
			prefixes = append(prefixes, prefix)
		}
		groups[prefix] = append(groups[prefix], rest)
	}
	var entries []string
	var legend string
	for _, prefix := range prefixes {
		switch group := groups[prefix]; {
		case prefix == "":
			entries = append(entries, group...)
		case len(group) == 1:
			entries = append(entries, prefix+"_"+group[0])
		default:
			entries, legend = append(entries, prefix+"_{"+strings.Join(group, ",")+"}"), " (a_{b,c} is a_b and a_c)"
		}
	}
	if more := len(c.Tools()) - fitting; more > 0 {
		entries = append(entries, "and "+strconv.Itoa(more)+" more")
	}
	return legend + ": " + strings.Join(entries, ", ")
}
