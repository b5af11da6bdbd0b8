package section

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode"
)

func searchCatalog(t *testing.T) *Catalog {
	return mustCatalog(t, []Tool{
		{Name: "t_pay", Description: "Charge a customer."},
		{Name: "t_echo", Description: "Give back the arguments."},
		{Name: "charge-card", Description: "Take money."},
		{Name: "filesystem_read_file", Description: "Read a file from disk."},
		{Name: "read_mail", Description: "Read one message."},
		{Name: "listGitHubIssues", Description: "Searches repositories.", Deferred: true},
		{Name: "getHTTPStatus", Description: "Takes URLs."},
		{Name: "find_docs", Description: "文書を検索する Überblick"},
	}, []Provider{{Name: "notes", Actions: named("add", "list")}})
}

var searches = map[string][]string{
	"charge":                 {"charge-card", "t_pay"},
	"CHARGES":                {"charge-card", "t_pay"},
	"charge a customer":      {"t_pay", "charge-card", "filesystem_read_file"},
	"read files":             {"filesystem_read_file", "read_mail"},
	"read":                   {"filesystem_read_file", "read_mail"},
	"read_mail":              {"read_mail", "filesystem_read_file"},
	"issue":                  {"listGitHubIssues"},
	"github":                 {"listGitHubIssues"},
	"repo":                   {"listGitHubIssues"},
	"repository search":      {"listGitHubIssues"},
	"http statuses":          {"getHTTPStatus"},
	"url":                    {"getHTTPStatus"},
	"検索":                     {"find_docs"},
	"überblick":              {"find_docs"},
	"notes":                  {},
	"constructor __proto__?": {},
	"?!":                     {},
	" ":                      {"t_pay", "t_echo", "charge-card"},
}

var misspellings = map[string]string{
	"t_ecoh": "t_echo", "echo": "t_echo", "T_PAY": "t_pay", "chargeCard": "charge-card", "read_file": "filesystem_read_file",
	"read_mial": "read_mail", "notes.ad": "notes.add", "notes_list": "notes.list", "list_issues": "listGitHubIssues",
	"zzzzzzzz": "", "": "", strings.Repeat("é", 1<<20): "",
}

func TestSearchRanksTools(t *testing.T) {
	catalog := searchCatalog(t)
	for query, want := range searches {
		if got := each(catalog.Search(query, 3), func(m Match) string { return m.Name }); !slices.Equal(got, want) {
			t.Errorf("Search(%q) = %q, want %q", query, got, want)
		}
	}
	if got := catalog.Search("charge", -1); got == nil || len(got) > 0 {
		t.Errorf("a negative limit gave %#v, want an empty list", got)
	}
}

func TestNameWeighsThreeDescriptions(t *testing.T) {
	catalog := mustCatalog(t, []Tool{
		{Name: "two", Description: "alpha beta"}, {Name: "before", Description: "gamma delta eta"}, {Name: "omega"},
		{Name: "after", Description: "zeta iota kappa"}, {Name: "four", Description: "mu nu xi pi"},
	}, nil)
	got := each(catalog.Search("alpha beta gamma delta eta omega zeta iota kappa mu nu xi pi", 8), func(m Match) string { return m.Name })
	if want := []string{"four", "before", "omega", "after", "two"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestClosestNamesAreSuggested(t *testing.T) {
	catalog := searchCatalog(t)
	for name, want := range misspellings {
		if got := strings.Join(catalog.Closest(name, 1), ","); got != want {
			t.Errorf("Closest(%.20q) = %q, want %q", name, got, want)
		}
	}
}

// answersByVersion has one entry for each SearchVersion from 2 on. Entries are added, never edited.
var answersByVersion = map[string]string{
	"2": "e36991830a788818432d74c840dbc82aeb1205f43ce37c5f7b2716f8c26382ef",
}

// A resumed program must be given the answers that it got the first time.
func TestSearchVersionCoversEveryAnswer(t *testing.T) {
	// The shared vectors are left out, since adding one must not look like a changed answer.
	oddNames := mustCatalog(t, []Tool{{Name: "t_查询"}, {Name: "t_删除"}, {Name: "café"}, {Name: "a-b"}, {Name: "a.b"}, {Name: "1st"}, {Name: "class"}}, nil)
	catalogs := []*Catalog{searchCatalog(t), manyTools(t, 40), oddNames}
	for _, c := range referenceCases(t) {
		catalogs = append(catalogs, referenceCatalog(t, c))
	}
	var queries []string
	for query := range searches {
		queries = append(queries, query)
	}
	for name := range misspellings {
		queries = append(queries, name)
	}
	slices.Sort(queries)
	// Go's tables decide what a letter is, so a new Unicode version can change a ranking.
	answers := fmt.Appendln(nil, unicode.Version)
	for _, catalog := range catalogs {
		for _, query := range queries {
			answers = fmt.Appendln(answers, catalog.Search(query, 8), catalog.Closest(query, 5))
		}
		for _, name := range append(each(catalog.Tools(), func(tool Tool) string { return tool.Name }), "notes.add", "notes.new") {
			text, ok := catalog.Describe(name)
			answers = fmt.Appendln(answers, text, ok)
		}
	}
	if got := fmt.Sprintf("%x", sha256.Sum256(answers)); got != answersByVersion[SearchVersion] {
		t.Errorf("the answers now hash to %s: raise SearchVersion and add that to answersByVersion", got)
	}
}
