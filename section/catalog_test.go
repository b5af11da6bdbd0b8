package section

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"
)

func mustCatalog(t testing.TB, tools []Tool, providers []Provider) *Catalog {
	t.Helper()
	catalog, err := NewCatalog(tools, providers)
	if err != nil {
		t.Fatal(err)
	}
	return catalog
}

func named(names ...string) []Tool {
	return each(names, func(name string) Tool { return Tool{Name: name} })
}

// The faults that TypeScript can have too are in the shared vectors.
func TestFaultsOnlyGoCanHave(t *testing.T) {
	broken := []Tool{{Name: "a", OutputSchema: []byte(`{"type":`)}}
	for want, all := range map[string]contents{
		`the output schema of tool "a" is not JSON: `:                   {Tools: broken},
		`the output schema of action "p.a" is not JSON: `:               {Providers: []Provider{{Name: "p", Actions: broken}}},
		`tool 1 has a name with a control character or invalid Unicode`: {Tools: named("\xff")},
	} {
		if _, err := NewCatalog(all.Tools, all.Providers); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestParseRefusesWhatIsNoCatalog(t *testing.T) {
	for _, data := range []string{``, `null`, `[]`, `{"tools":{}}`, `{} {}`, `{"tools":[null]}`, `{"providers":[{"name":"tools"}]}`} {
		if _, err := Parse([]byte(data)); err == nil {
			t.Errorf("Parse(%q) succeeded", data)
		}
	}
}

func TestCatalogKeepsItsOwnCopyOfTheBytes(t *testing.T) {
	const text = `{ "tools": [{"name": "a", "future": 1}] }`
	data := []byte(text)
	parsed, err := Parse(data)
	if err != nil {
		t.Fatal(err)
	}
	clear(data)
	if string(parsed.Bytes()) != text || parsed.Digest() != fmt.Sprintf("%x", sha256.Sum256([]byte(text))) {
		t.Errorf("got %s with digest %s", parsed.Bytes(), parsed.Digest())
	}

	tools := []Tool{{Name: "a", Description: "<b>", InputSchema: []byte(`{ "z": 1.0, "1": "&" }`)}}
	built := mustCatalog(t, tools, []Provider{{Name: "p"}})
	clear(tools[0].InputSchema)
	const want = `{"tools":[{"name":"a","description":"<b>","inputSchema":{"z":1.0,"1":"&"}}],"providers":[{"name":"p","actions":[]}]}`
	if string(built.Bytes()) != want || string(built.Tools()[0].InputSchema) != `{"z":1.0,"1":"&"}` {
		t.Errorf("got %s and %s", built.Bytes(), built.Tools()[0].InputSchema)
	}
}

func TestLookupFindsOnlyWhatIsGranted(t *testing.T) {
	catalog := mustCatalog(t, named("get-user", "get_user", "a.b", "a-b", "2fa"), []Provider{{Name: "notes", Actions: named("add")}})
	for name, want := range map[string]string{
		"get_user": "get_user", "get-user": "get-user", "a_b": "a.b", "a-b": "a-b", "_fa": "2fa",
		"get.user": "", "constructor": "", "__proto__": "", "notes.add": "", "": "",
	} {
		if tool, ok := catalog.Tool(name); tool.Name != want || ok != (want != "") {
			t.Errorf("Tool(%q) = %q, %v, want %q", name, tool.Name, ok, want)
		}
	}
	for ref, want := range map[string]string{"notes.add": "add", "notes.toString": "", "notes": "", "add": "", "a.b": ""} {
		if action, ok := catalog.Action(ref); action.Name != want || ok != (want != "") {
			t.Errorf("Action(%q) = %q, %v, want %q", ref, action.Name, ok, want)
		}
	}
}

func TestSectionKeepsToItsBudget(t *testing.T) {
	// The declarations have 50, 38, 38 and 37 characters.
	tools := append(named("the_long_named", "bb", "aa", "c"), Tool{Name: "d", Deferred: true})
	catalog := mustCatalog(t, tools, nil)
	for budget, want := range map[int][]string{
		9: {}, 10: {"c"}, 19: {"bb", "c"}, 40: {"bb", "aa", "c"}, 41: {"the_long_named", "bb", "aa", "c"},
	} {
		text := catalog.Render(Options{TokenBudget: budget})
		var got []string
		for line := range strings.Lines(text) {
			if name, _, ok := strings.Cut(line, "(args: "); ok {
				got = append(got, trim(name))
			}
		}
		note := fmt.Sprintf("\n%d more tool", len(tools)-len(want))
		if !slices.Equal(got, want) || !strings.Contains(text, note) || !strings.Contains(text, "searchTools()") {
			t.Errorf("budget %d: want %v and a note, got\n%s", budget, want, text)
		}
	}
	if text := mustCatalog(t, named("a"), nil).Render(Options{}); strings.Contains(text, "searchTools") {
		t.Errorf("a note although nothing is hidden:\n%s", text)
	}
}

func TestTheStartOfADescriptionHoldsTheEssentialsAndTheToolsNames(t *testing.T) {
	const memory = "create_entities,create_relations,add_observations,delete_entities,delete_observations,delete_relations,read_graph,search_nodes,open_nodes"
	var tools []Tool
	wanted := []string{essentials, "searchTools(", "describeTool("}
	for _, server := range [][2]string{
		{"fs", "read_file,read_text_file,read_media_file,read_multiple_files,write_file,edit_file,create_directory," +
			"list_directory,list_directory_with_sizes,directory_tree,move_file,search_files,get_file_info,list_allowed_directories"},
		{"memory", memory},
		{"notes", memory},
		{"everything", "echo,get_annotated_message,get_env,get_resource_links,get_resource_reference,get_structured_content,get_sum,get_tiny_image," +
			"gzip_file_as_resource,toggle_simulated_logging,toggle_subscriber_updates,trigger_long_running_operation,simulate_research_query"},
	} {
		wanted = append(wanted, server[0]+"_{"+server[1]+"}")
		for name := range strings.SplitSeq(server[1], ",") {
			tools = append(tools, Tool{Name: server[0] + "_" + name, Description: strings.Repeat("Many words. ", 30)})
		}
	}
	start := func(c *Catalog) string {
		options := Options{TimeoutMS: 30_000, MaxResultChars: 40_000, OfferContinues: true, MaxWaitMS: 60_000}
		return string([]rune(options.ToolDescription() + "\n\n" + c.Render(options))[:2000])
	}
	text := start(mustCatalog(t, tools, nil))
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("the start lacks %q:\n%s", want, text)
		}
	}
	if text := start(manyTools(t, 2000)); !regexp.MustCompile("In `tools`.*, and 19[0-9]{2} more\\.").MatchString(text) {
		t.Errorf("the start does not count the tools that it has no room to name:\n%s", text)
	}
}

func TestConcurrentUseGivesTheSameBytes(t *testing.T) {
	use := func(c *Catalog) string {
		text, _ := c.Describe("server3_read_file")
		return fmt.Sprint(c.Render(Options{}), c.Search("read files", 8), c.Closest("raed_file", 3), c.Digest(), text)
	}
	want, shared := use(manyTools(t, 50)), manyTools(t, 50)
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			if got := use(shared); got != want {
				t.Errorf("got %s\nwant %s", got, want)
			}
		})
	}
	group.Wait()
}

func manyTools(t testing.TB, count int) *Catalog {
	verbs := []string{"read_file", "write_file", "list_issues", "create_invoice", "send_message"}
	tools := make([]Tool, count)
	for i := range tools {
		verb := verbs[i%len(verbs)]
		tools[i] = Tool{
			Name:        fmt.Sprintf("server%d_%s", i/len(verbs), verb),
			Description: "Asks the server to " + strings.ReplaceAll(verb, "_", " ") + ", and reports what came of it.",
			InputSchema: []byte(`{"type":"object","properties":{"id":{"type":"string","description":"Which one."},` +
				`"limit":{"type":"integer","minimum":1}},"required":["id"]}`),
		}
	}
	return mustCatalog(t, tools, nil)
}

func BenchmarkCatalogOf2000(b *testing.B) {
	catalog := manyTools(b, 2000)
	catalog.Search("warm", 1)
	catalog.Closest("warm", 1)
	for name, step := range map[string]func(){
		"Parse":          func() { _, _ = Parse(catalog.Bytes()) },
		"ParseAndRender": func() { fresh, _ := Parse(catalog.Bytes()); fresh.Render(Options{}) },
		"Tool":           func() { catalog.Tool("server399_read_file") },
		"Search":         func() { catalog.Search("read a file", 8) },
		"Closest":        func() { catalog.Closest("server399_raed_file", 3) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				step()
			}
		})
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range referenceCases(f) {
		if catalog, err := NewCatalog(c.Tools, nil); err == nil && len(catalog.Bytes()) < 2000 {
			f.Add(catalog.Bytes(), "probe")
		}
	}
	f.Add([]byte(`{"tools":[{"name":"a","inputSchema":{"const":[1e999,"\ud800"]}}],"providers":[{"name":"p","actions":[{"name":"new"}]}]}`), "p.new\xff")
	f.Fuzz(func(t *testing.T, data []byte, query string) {
		catalog, err := Parse(data)
		if err != nil {
			return
		}
		if !bytes.Equal(catalog.Bytes(), data) {
			t.Fatal("Bytes differs from what was parsed")
		}
		if text := catalog.Render(Options{}); !utf8.ValidString(text) {
			t.Fatalf("the section is not UTF-8: %q", text)
		}
		for _, tool := range catalog.Tools() {
			if hits := catalog.Search(tool.Name, 1); tool.Name == trim(tool.Name) && (len(hits) != 1 || hits[0].Name != tool.Name) {
				t.Fatalf("searching for %q gives %v", tool.Name, hits)
			}
		}
		for _, name := range append(catalog.Closest(query, 3), each(catalog.Search(query, 3), func(m Match) string { return m.Name })...) {
			if _, ok := catalog.Describe(name); !ok {
				t.Fatalf("suggested %q, which is not granted", name)
			}
		}
	})
}
