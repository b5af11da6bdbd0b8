package surface

import (
	"fmt"
	"go/constant"
	"go/types"
	"regexp"
	"strings"
)

// Package actors takes internal types, so no other module can call it.
var private = regexp.MustCompile(`^actors$|^(tests|examples)/|(^|/)internal(/|$)`)

// api lists the exported names of each package that another module can import.
func (s source) api() (lines []string) {
	for folder, pkg := range s {
		if pkg.Name == "main" || private.MatchString(folder) {
			continue
		}
		list := lister{pkg: pkg.Types}
		for _, name := range pkg.Types.Scope().Names() {
			if object := pkg.Types.Scope().Lookup(name); object.Exported() {
				list.object(object)
			}
		}
		for _, line := range list.lines {
			lines = append(lines, folder+"."+line)
		}
	}
	return lines
}

type lister struct {
	pkg   *types.Package
	lines []string
}

func (l *lister) add(format string, args ...any) {
	l.lines = append(l.lines, fmt.Sprintf(format, args...))
}

func (l *lister) object(object types.Object) {
	name := object.Name()
	switch object := object.(type) {
	case *types.Const:
		// Limits and versions may be raised. Any other text is stored or sent.
		if object.Val().Kind() == constant.String && !strings.HasSuffix(name, "Version") {
			l.add("%s const %s = %s", name, l.spell(object.Type()), object.Val().ExactString())
		} else {
			l.add("%s const %s", name, l.spell(object.Type()))
		}
	case *types.Var:
		l.add("%s var %s", name, l.spell(object.Type()))
	case *types.Func:
		l.add("%s%s %s", name, l.typeParameters(object.Signature().TypeParams()), l.spell(object.Type()))
	case *types.TypeName:
		if named, ok := object.Type().(*types.Named); ok {
			l.named(name+l.typeParameters(named.TypeParams()), named)
		} else {
			l.add("%s type = %s", name, l.spell(types.Unalias(object.Type())))
		}
	}
}

func (l *lister) named(name string, named *types.Named) {
	switch shape := named.Underlying().(type) {
	case *types.Struct:
		l.add("%s type struct", name)
		for field := range shape.Fields() {
			if field.Exported() && field.Embedded() {
				l.add("%s.%s embedded %s", name, field.Name(), l.spell(field.Type()))
			} else if field.Exported() {
				l.add("%s.%s field %s", name, field.Name(), l.spell(field.Type()))
			}
		}
	case *types.Interface:
		// One line names them all, since a new method breaks whoever implements it.
		var methods []string
		for method := range shape.Methods() {
			methods = append(methods, method.Name())
		}
		l.add("%s type interface { %s }", name, strings.Join(methods, ", "))
	default:
		l.add("%s type %s", name, l.spell(shape))
	}

	ofValue := types.NewMethodSet(named)
	for _, set := range []*types.MethodSet{ofValue, types.NewMethodSet(types.NewPointer(named))} {
		for selection := range set.Methods() {
			method, kind := selection.Obj(), "method"
			if ofValue.Lookup(method.Pkg(), method.Name()) == nil {
				kind = "pointer method"
			}
			if method.Exported() {
				l.add("%s.%s %s %s", name, method.Name(), kind, l.spell(method.Type()))
			}
		}
	}
}

func (l *lister) typeParameters(list *types.TypeParamList) string {
	if list.Len() == 0 {
		return ""
	}
	var parameters []string
	for parameter := range list.TypeParams() {
		parameters = append(parameters, parameter.Obj().Name()+" "+l.spell(parameter.Constraint()))
	}
	return "[" + strings.Join(parameters, ", ") + "]"
}

func (l *lister) spell(t types.Type) string {
	return types.TypeString(unnamed(t), func(pkg *types.Package) string {
		if pkg == l.pkg {
			return ""
		}
		return strings.TrimPrefix(pkg.Path(), module)
	})
}

// unnamed drops the names of a function's parameters, which are no promise.
func unnamed(t types.Type) types.Type {
	signature, ok := t.(*types.Signature)
	if !ok {
		return t
	}
	strip := func(tuple *types.Tuple) *types.Tuple {
		var stripped []*types.Var
		for v := range tuple.Variables() {
			stripped = append(stripped, types.NewParam(v.Pos(), v.Pkg(), "", unnamed(v.Type())))
		}
		return types.NewTuple(stripped...)
	}
	return types.NewSignatureType(nil, nil, nil, strip(signature.Params()), strip(signature.Results()), signature.Variadic())
}
