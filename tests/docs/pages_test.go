package docs

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/fabricfleet/fabric/internal/testkit/manual"
)

const root = "../.."

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// pages returns every Markdown file, by its path from the root.
func pages(t *testing.T) map[string]manual.Page {
	all := map[string]manual.Page{}
	must(t, fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (entry.Name() == "node_modules" || entry.Name() == ".git" || path == "dist"):
			return fs.SkipDir
		case strings.HasSuffix(path, ".md"):
			all[path] = manual.Read(t, filepath.Join(root, path))
		}
		return nil
	}))
	return all
}

var (
	link       = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	inlineCode = regexp.MustCompile("`[^`]+`")
	unspelled  = regexp.MustCompile(`[^\pL\pN _-]`)
)

// anchor gives the fragment by which GitHub names a heading.
func anchor(heading string) string {
	return strings.ReplaceAll(unspelled.ReplaceAllString(strings.ToLower(strings.TrimLeft(heading, "# ")), ""), " ", "-")
}

func TestLinksAndAnchorsExist(t *testing.T) {
	// The npm package's README is read away from the repository, so it links by address.
	const repository = "https://github.com/fabricfleet/fabric/blob/main/"
	all := pages(t)
	for path, page := range all {
		for _, match := range link.FindAllStringSubmatch(inlineCode.ReplaceAllString(page.Prose, "code"), -1) {
			target, fragment, _ := strings.Cut(match[1], "#")
			switch {
			case strings.HasPrefix(target, repository):
				target = strings.TrimPrefix(target, repository)
			case strings.Contains(target, "://"):
				continue
			case target == "":
				target = path
			default:
				target = filepath.ToSlash(filepath.Join(filepath.Dir(path), target))
			}
			if _, err := os.Stat(filepath.Join(root, target)); err != nil || !filepath.IsLocal(target) {
				t.Errorf("%s links to %s, which is not in the repository", path, match[1])
			} else if fragment != "" && !slices.ContainsFunc(all[target].Headings, func(h string) bool { return anchor(h) == fragment }) {
				t.Errorf("%s links to %s, but that page has no such heading", path, match[1])
			}
		}
	}
}

func TestREADMEListsEveryPage(t *testing.T) {
	all := pages(t)
	for path := range all {
		if strings.HasPrefix(path, "docs/") && !strings.Contains(all["README.md"].Prose, "]("+path+")") {
			t.Errorf("README.md does not link to %s", path)
		}
	}
}

func TestGoBlocksAreExcerptsOfCompiledCode(t *testing.T) {
	t.Parallel()
	if output, err := exec.CommandContext(t.Context(), "go", "build", "./testdata/snippets").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	var sources []string
	for _, path := range []string{"testdata/snippets/snippets.go", root + "/examples/host/main.go"} {
		source, err := os.ReadFile(path)
		must(t, err)
		sources = append(sources, string(source))
	}
	for path, page := range pages(t) {
		for _, block := range page.Blocks {
			if block.Language == "go" && !slices.ContainsFunc(sources, func(source string) bool { return isExcerpt(block.Text, source) }) {
				t.Errorf("%s: these lines are not in testdata/snippets or examples/host, in this order:\n%s", path, block.Text)
			}
		}
	}
}

// isExcerpt lets an excerpt leave lines out, and indent the others in its own way.
func isExcerpt(excerpt, source string) bool {
	rest := strings.Split(source, "\n")
	for line := range strings.Lines(excerpt) {
		words := strings.Fields(line)
		if len(words) == 0 {
			continue
		}
		at := slices.IndexFunc(rest, func(other string) bool { return slices.Equal(strings.Fields(other), words) })
		if at < 0 {
			return false
		}
		rest = rest[at+1:]
	}
	return true
}
