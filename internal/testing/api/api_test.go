// Package api holds the packages outside internal/ to their committed listing, because all that they export is a promise.
package api

import (
	"flag"
	"fmt"
	"go/ast"
	"go/doc"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/wakerelay/wakerelay/internal/testing/testrig"
)

var update = flag.Bool("update", false, "rewrite api.txt")

// publicPackages parses each package that another module could import, with its tests, by its path in the module.
func publicPackages(t *testing.T) []*doc.Package {
	var packages []*doc.Package
	err := fs.WalkDir(os.DirFS(testrig.Root()), ".", func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() || dir == "." {
			return err
		}
		if name := entry.Name(); name == "internal" || name == "testdata" || name[0] == '.' {
			return fs.SkipDir
		}
		positions := token.NewFileSet()
		var files []*ast.File
		paths, _ := filepath.Glob(filepath.Join(testrig.Root(), dir, "*.go"))
		for _, path := range paths {
			file, err := parser.ParseFile(positions, path, nil, parser.ParseComments)
			if err != nil {
				return err
			}
			files = append(files, file)
		}
		parsed, err := doc.NewFromFiles(positions, files, dir)
		if err == nil && parsed.Name != "" && parsed.Name != "main" {
			packages = append(packages, parsed)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return packages
}

// exports has one line for each name, field and method.
func exports(p *doc.Package) (lines []string) {
	add := func(format string, args ...any) {
		lines = append(lines, p.ImportPath+": "+fmt.Sprintf(format, args...))
	}
	values, funcs := slices.Concat(p.Consts, p.Vars), p.Funcs
	for _, t := range p.Types {
		values, funcs = slices.Concat(values, t.Consts, t.Vars), slices.Concat(funcs, t.Funcs, t.Methods)
		kind, members := describe(t.Decl.Specs[0].(*ast.TypeSpec).Type)
		add("type %s %s", t.Name, kind)
		for _, member := range members {
			if member.Names == nil {
				add("type %s embeds %s", t.Name, types.ExprString(member.Type))
			}
			for _, name := range member.Names {
				add("type %s has %s %s", t.Name, name, types.ExprString(member.Type))
			}
		}
	}
	for _, value := range values {
		for _, name := range slices.DeleteFunc(value.Names, func(name string) bool { return name == "_" }) {
			add("%s %s", value.Decl.Tok, name)
		}
	}
	for _, f := range funcs {
		name := f.Name
		if f.Recv != "" {
			name = "(" + f.Recv + ") " + name
		}
		add("func %s%s", name, strings.TrimPrefix(types.ExprString(f.Decl.Type), "func"))
	}
	slices.Sort(lines)
	return slices.Compact(lines) // A function can be declared once for each platform.
}

func describe(definition ast.Expr) (kind string, members []*ast.Field) {
	switch definition := definition.(type) {
	case *ast.StructType:
		return "struct", definition.Fields.List
	case *ast.InterfaceType:
		return "interface", definition.Methods.List
	}
	return types.ExprString(definition), nil
}

func TestTheListingHasAllThatIsExported(t *testing.T) {
	var lines []string
	for _, p := range publicPackages(t) {
		lines = append(lines, exports(p)...)
	}
	path, now := filepath.Join(testrig.Root(), "api.txt"), []byte(strings.Join(lines, "\n")+"\n")
	if *update {
		if err := os.WriteFile(path, now, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	listed, _ := os.ReadFile(path)
	if changes := diff.Diff("api.txt", listed, "the code", now); changes != nil {
		t.Errorf("The public API has changed. If that is meant, run this test with -update.\n%s", changes)
	}
}

func TestEachTopLevelPackageHasACommentAndARunnableExample(t *testing.T) {
	for _, p := range publicPackages(t) {
		examples := p.Examples
		for _, f := range p.Funcs {
			examples = append(examples, f.Examples...)
		}
		for _, each := range p.Types {
			examples = append(examples, each.Examples...)
			for _, f := range slices.Concat(each.Funcs, each.Methods) {
				examples = append(examples, f.Examples...)
			}
		}
		runs := slices.ContainsFunc(examples, func(example *doc.Example) bool { return example.Output != "" })
		if p.Doc == "" || !runs && !strings.Contains(p.ImportPath, "/") {
			t.Errorf("%s has the comment %q, and an example with output: %v", p.ImportPath, p.Doc, runs)
		}
	}
}
