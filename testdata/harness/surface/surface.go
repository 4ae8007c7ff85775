// Package surface lists what a package exports, from its source alone.
package surface

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Of returns a line for each exported name in a folder of the module agentgate,
// which must be the working folder. It reads every file but the tests, whatever
// its build tags. An alias has the members of the type that it stands for.
func Of(dir string) ([]string, error) {
	entries, err := read(dir)
	var lines []string
	for _, e := range entries {
		lines = append(lines, dir+": "+e.String())
	}
	slices.Sort(lines)
	return slices.Compact(lines), err
}

// An entry is a name, or a member of the type with that name.
type entry struct{ name, member, shape string }

func (e entry) String() string {
	return strings.TrimSuffix(e.name+"."+e.member, ".") + " " + e.shape
}

func read(dir string) (entries []entry, err error) {
	names, err := filepath.Glob(filepath.Join(dir, "*.go"))
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if strings.HasSuffix(name, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		for _, decl := range file.Decls {
			switch decl := decl.(type) {
			case *ast.FuncDecl:
				entries = append(entries, ofFunc(decl))
			case *ast.GenDecl:
				more, err := ofSpecs(file, decl)
				if err != nil {
					return nil, err
				}
				entries = append(entries, more...)
			}
		}
	}
	return slices.DeleteFunc(entries, func(e entry) bool {
		return !ast.IsExported(e.name) || e.member != "" && !ast.IsExported(e.member)
	}), nil
}

func ofFunc(f *ast.FuncDecl) entry {
	if f.Recv == nil {
		return entry{name: f.Name.Name, shape: shape(f.Type)}
	}
	return entry{typeName(f.Recv.List[0].Type), f.Name.Name, shape(f.Type)}
}

func ofSpecs(file *ast.File, decl *ast.GenDecl) (entries []entry, err error) {
	for _, spec := range decl.Specs {
		switch spec := spec.(type) {
		case *ast.ValueSpec:
			kind := decl.Tok.String()
			if spec.Type != nil {
				kind += " " + shape(spec.Type)
			}
			for _, name := range spec.Names {
				entries = append(entries, entry{name: name.Name, shape: kind})
			}
		case *ast.TypeSpec:
			borrowed, err := ofAlias(file, spec)
			if err != nil {
				return nil, err
			}
			entries = slices.Concat(entries, ofType(spec), borrowed)
		}
	}
	return entries, nil
}

func ofType(spec *ast.TypeSpec) []entry {
	var kind string
	members := &ast.FieldList{}
	switch t := spec.Type.(type) {
	case *ast.StructType:
		kind, members = "struct", t.Fields
	case *ast.InterfaceType:
		kind, members = "interface", t.Methods
	default:
		kind = shape(t)
	}
	entries := []entry{{name: spec.Name.Name, shape: "type " + kind}}
	for _, field := range members.List {
		for _, name := range field.Names {
			entries = append(entries, entry{spec.Name.Name, name.Name, shape(field.Type)})
		}
		if field.Names == nil {
			entries = append(entries, entry{spec.Name.Name, typeName(field.Type), "embedded " + shape(field.Type)})
		}
	}
	return entries
}

// ofAlias returns the members that an alias has from another package of the module.
func ofAlias(file *ast.File, spec *ast.TypeSpec) (entries []entry, err error) {
	target, qualified := spec.Type.(*ast.SelectorExpr)
	if !qualified || !spec.Assign.IsValid() {
		return nil, nil
	}
	for _, imported := range file.Imports {
		dir, ours := strings.CutPrefix(strings.Trim(imported.Path.Value, `"`), "agentgate/")
		if !ours || path.Base(dir) != types.ExprString(target.X) {
			continue
		}
		theirs, err := read(dir)
		if err != nil {
			return nil, err
		}
		for _, e := range theirs {
			if e.name == target.Sel.Name && e.member != "" {
				entries = append(entries, entry{spec.Name.Name, e.member, e.shape})
			}
		}
	}
	return entries, nil
}

// typeName leaves out a star, a package and type arguments.
func typeName(t ast.Expr) string {
	name, _, _ := strings.Cut(strings.TrimPrefix(types.ExprString(t), "*"), "[")
	return name[strings.LastIndex(name, ".")+1:]
}

// shape prints a type without the names of parameters, which no caller depends on.
func shape(t ast.Expr) string {
	ast.Inspect(t, func(n ast.Node) bool {
		if f, ok := n.(*ast.FuncType); ok {
			f.Params, f.Results = unnamed(f.Params), unnamed(f.Results)
		}
		return true
	})
	return types.ExprString(t)
}

func unnamed(fields *ast.FieldList) *ast.FieldList {
	if fields == nil {
		return nil
	}
	bare := &ast.FieldList{}
	for _, field := range fields.List {
		for range max(len(field.Names), 1) {
			bare.List = append(bare.List, &ast.Field{Type: field.Type})
		}
	}
	return bare
}
