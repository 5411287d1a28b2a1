//go:build linux

package released

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// parse reads the Go files of a build's folders and of those below them, without the tests.
func (b build) parse(t *testing.T, folders ...string) (files []*ast.File) {
	for _, folder := range folders {
		err := filepath.WalkDir(filepath.Join(b.source, folder), func(path string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") || strings.Contains(path, "/testdata/") {
				return err
			}
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
			files = append(files, file)
			return err
		})
		if !os.IsNotExist(err) { // The folders differ between builds.
			check(t, err)
		}
	}
	return files
}

// definitions has the types of a build, by names such as "fleet.Status".
type definitions map[string]ast.Expr

func (b build) definitions(t *testing.T) definitions {
	all := definitions{}
	for _, file := range b.parse(t, "internal", "wake", "pane", "registry") {
		for node := range ast.Preorder(file) {
			if spec, is := node.(*ast.TypeSpec); is && spec.Name.IsExported() {
				all[file.Name.Name+"."+spec.Name.Name] = spec.Type
			}
		}
	}
	return all
}

// field is one value in a file of JSON or TOML. In its path, "[]" is an element of a list and "*" is a key of a map.
type field struct {
	path []string
	// named is the innermost type that has a name, and basic is what that is made of.
	named, basic string
	optional     bool
}

// fields lists the values that a type is encoded as, going by the struct tags of one format.
func (d definitions) fields(format, root string) (found []field) {
	var walk func(at field, within []string, expr ast.Expr)
	walk = func(at field, within []string, expr ast.Expr) {
		inside := func(step string) field { return field{path: append(slices.Clone(at.path), step)} }
		switch expr := expr.(type) {
		case *ast.StarExpr:
			walk(at, within, expr.X)
		case *ast.ArrayType:
			walk(inside("[]"), within, expr.Elt)
		case *ast.MapType:
			walk(inside("*"), within, expr.Value)
		case *ast.StructType:
			before := len(found)
			for _, member := range expr.Fields.List {
				if member.Tag == nil && member.Names == nil && strings.Split(types.ExprString(member.Type), ".")[0] != "time" {
					walk(at, within, member.Type)
				} else if member.Tag != nil {
					key, options, _ := strings.Cut(reflect.StructTag(strings.Trim(member.Tag.Value, "`")).Get(format), ",")
					if next := inside(key); key != "" && key != "-" {
						next.optional = options != ""
						walk(next, within, member.Type)
					}
				}
			}
			if len(found) == before { // It encodes itself.
				found = append(found, at)
			}
		default:
			name := types.ExprString(expr)
			if pkg, _, _ := strings.Cut(within[len(within)-1], "."); d[pkg+"."+name] != nil {
				name = pkg + "." + name
			}
			if at.basic = name; d[name] == nil {
				found = append(found, at)
			} else if at.named = name; !slices.Contains(within, name) {
				walk(at, append(slices.Clone(within), name), d[name])
			} else {
				found = append(found, field{path: at.path, named: name}) // The type contains itself.
			}
		}
	}
	walk(field{}, []string{root}, d[root])
	return found
}

func requireAll(t *testing.T, what string, released, today []string) {
	t.Helper()
	if len(released) == 0 {
		t.Errorf("%s: nothing was found in the release", what)
	}
	for _, item := range released {
		if !slices.Contains(today, item) {
			t.Errorf("%s: today's build lacks %s", what, item)
		}
	}
}

func TestJSONKeepsItsFieldsAndTheirTypes(t *testing.T) {
	t.Parallel()
	release, today := builds(t)
	old, current := release.definitions(t), today.definitions(t)
	for _, root := range []string{"wake.Wake", "fleet.Status", "fleet.Record", "control.SendResult"} {
		list := func(d definitions) (lines []string) {
			for _, f := range d.fields("json", root) {
				lines = append(lines, fmt.Sprintf("%s, a %s (optional: %t)", strings.Join(f.path, "."), cmp.Or(f.basic, f.named), f.optional))
			}
			return lines
		}
		requireAll(t, root, list(old), list(current))
	}
}

func TestPackageWakeKeepsWhatItExported(t *testing.T) {
	t.Parallel()
	release, today := builds(t)
	requireAll(t, "package wake", exports(release.parse(t, "wake")), exports(today.parse(t, "wake")))
}

// exports has a line for each function, type, field and variable, and for each constant with its value.
func exports(files []*ast.File) (lines []string) {
	for _, file := range files {
		ast.FileExports(file)
		ast.Inspect(file, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.FuncDecl:
				if receiver := typesOf(node.Recv); node.Recv == nil || ast.IsExported(strings.TrimPrefix(receiver, "*")) {
					lines = append(lines, fmt.Sprintf("func (%s) %s(%s) (%s)", receiver, node.Name, typesOf(node.Type.Params), typesOf(node.Type.Results)))
				}
			case *ast.TypeSpec:
				lines = append(lines, describeType(node)...)
			case *ast.ValueSpec:
				for i, name := range node.Names {
					if lines = append(lines, name.Name); i < len(node.Values) {
						lines = append(lines, name.Name+" = "+types.ExprString(node.Values[i]))
					}
				}
			default:
				return true
			}
			return false
		})
	}
	return lines
}

func describeType(spec *ast.TypeSpec) (lines []string) {
	members, isStruct := spec.Type.(*ast.StructType)
	if !isStruct {
		return []string{"type " + spec.Name.Name + " " + types.ExprString(spec.Type)}
	}
	for _, member := range members.Fields.List {
		for _, name := range member.Names {
			lines = append(lines, spec.Name.Name+"."+name.Name+" "+types.ExprString(member.Type))
		}
	}
	return lines
}

func typesOf(list *ast.FieldList) string {
	var names []string
	if list != nil {
		for _, item := range list.List {
			names = append(names, slices.Repeat([]string{types.ExprString(item.Type)}, max(len(item.Names), 1))...)
		}
	}
	return strings.Join(names, ", ")
}
