package surface

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

const module = "github.com/fabricfleet/fabric/"

// source is the module's packages, by folder.
type source map[string]*packages.Package

func loadSource(t *testing.T) source {
	// With syntax, this process reads the files, and so go test's cache sees them change.
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes | packages.NeedSyntax, Dir: "../.."}, "./...")
	must(t, err)
	if packages.PrintErrors(loaded) > 0 {
		t.Fatal("the module does not compile")
	}
	code := source{}
	for _, pkg := range loaded {
		code[strings.TrimPrefix(pkg.PkgPath, module)] = pkg
	}
	return code
}

// stringConstants returns the values of the package's string constants that pass a test.
func stringConstants(pkg *types.Package, pass func(*types.Const) bool) (values []string) {
	for _, name := range pkg.Scope().Names() {
		if c, ok := pkg.Scope().Lookup(name).(*types.Const); ok && c.Val().Kind() == constant.String && pass(c) {
			values = append(values, constant.StringVal(c.Val()))
		}
	}
	return values
}

// literals returns each of a package's string literals that matches, after a label.
func (s source) literals(label, folder, pattern string) (lines []string) {
	wanted := regexp.MustCompile(pattern)
	for _, file := range s[folder].Syntax {
		for node := range ast.Preorder(file) {
			if literal, ok := node.(*ast.BasicLit); ok && literal.Kind == token.STRING {
				if text, _ := strconv.Unquote(literal.Value); wanted.MatchString(text) {
					lines = append(lines, label+" "+strings.TrimSpace(text))
				}
			}
		}
	}
	return lines
}

// routes leaves out the web page's, which are private to it.
func (s source) routes() []string {
	return s.literals("route", "internal/command/telemetry", `^[A-Z]+ /`)
}

func (s source) spans() []string { return s.literals("span or attribute", "actors", `^fabric\.`) }
