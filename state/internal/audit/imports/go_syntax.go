package imports

import (
	"go/ast"
	"go/parser"
	gotoken "go/token"
	"strconv"
)

// A goFile is what a Go file declares and uses.
type goFile struct {
	pkg      string
	imports  []goImport
	declares []goName
	uses     map[goName]bool
}

type goImport struct{ alias, path string }

// A goName is a package-level name, or a method or field of one.
type goName struct {
	qualifier string // as in qualifier.Name; it may turn out not to be a package
	name      string // "" for a member of an unknown or anonymous type
	member    string
}

func (n goName) String() string {
	if n.member == "" {
		return n.name
	}
	return n.name + "." + n.member
}

func (n goName) dot(member string) goName {
	n.member = member
	return n
}

func parseGo(text string) (*goFile, bool) {
	syntax, err := parser.ParseFile(gotoken.NewFileSet(), "", text, parser.SkipObjectResolution)
	if err != nil {
		return nil, false
	}
	w := &goWalker{
		goFile: &goFile{pkg: syntax.Name.Name, uses: make(map[goName]bool)},
		locals: make(map[string][]goName),
	}
	for _, decl := range syntax.Decls {
		w.walk(decl)
	}
	return w.goFile, true
}

// A goWalker fills in a goFile. It follows scopes, so that a local hides the
// package's name, and knows a local's type where the declaration spells it out.
type goWalker struct {
	*goFile
	locals map[string][]goName // for each name, the types of its declarations, innermost last
	order  []string            // the locals in scope, as declared
	depth  int                 // of scopes; 0 at package level
}

// scoped runs body and then forgets the locals that it declared.
func (w *goWalker) scoped(body func()) {
	outer := len(w.order)
	w.depth++
	body()
	w.depth--
	for _, name := range w.order[outer:] {
		w.locals[name] = w.locals[name][:len(w.locals[name])-1]
	}
	w.order = w.order[:outer]
}

// declare adds a name, of the given type, to the current scope.
func (w *goWalker) declare(e ast.Expr, typ goName) {
	switch id, ok := e.(*ast.Ident); {
	case !ok || id.Name == "_":
	case w.depth == 0:
		w.declares = append(w.declares, goName{name: id.Name})
	default:
		w.locals[id.Name] = append(w.locals[id.Name], typ)
		w.order = append(w.order, id.Name)
	}
}

// free returns e's name if it is an identifier that no local declares, or "".
func (w *goWalker) free(e ast.Expr) string {
	if id, ok := e.(*ast.Ident); ok && len(w.locals[id.Name]) == 0 {
		return id.Name
	}
	return ""
}

// named returns the package-level type that a type expression names or points to.
func (w *goWalker) named(typ ast.Expr) goName {
	switch typ := ast.Unparen(typ).(type) {
	case *ast.Ident:
		return goName{name: w.free(typ)}
	case *ast.SelectorExpr:
		return goName{qualifier: w.free(typ.X), name: typ.Sel.Name}
	case *ast.StarExpr:
		return w.named(typ.X)
	case *ast.IndexExpr:
		return w.named(typ.X)
	case *ast.IndexListExpr:
		return w.named(typ.X)
	}
	return goName{}
}

// typeOf returns the named type of a value, if the syntax shows it.
func (w *goWalker) typeOf(value ast.Expr) goName {
	switch value := ast.Unparen(value).(type) {
	case *ast.Ident:
		if types := w.locals[value.Name]; len(types) > 0 {
			return types[len(types)-1]
		}
	case *ast.CompositeLit:
		return w.named(value.Type)
	case *ast.TypeAssertExpr:
		return w.named(value.Type)
	case *ast.UnaryExpr:
		if value.Op == gotoken.AND {
			return w.typeOf(value.X)
		}
	}
	return goName{}
}

func (w *goWalker) walk(node ast.Node) {
	if node != nil {
		ast.Walk(w, node)
	}
}

// children walks the nodes directly under node.
func (w *goWalker) children(node ast.Node) {
	ast.Inspect(node, func(n ast.Node) bool {
		if n != node {
			w.walk(n)
		}
		return n == node
	})
}

// Visit handles the nodes that declare names, or hold identifiers that are not
// uses, and leaves the others to ast.Walk.
func (w *goWalker) Visit(node ast.Node) ast.Visitor {
	switch n := node.(type) {
	case *ast.Ident:
		if name := w.free(n); name != "" {
			w.uses[goName{name: name}] = true
		}
	case *ast.SelectorExpr:
		if qualifier := w.free(n.X); qualifier != "" {
			w.uses[goName{qualifier: qualifier, name: n.Sel.Name}] = true
		}
		w.uses[w.typeOf(n.X).dot(n.Sel.Name)] = true
		w.walk(n.X)
	case *ast.CompositeLit:
		w.walk(n.Type)
		w.elements(n.Elts, n.Type)
	case *ast.StructType, *ast.InterfaceType:
		w.members(n, "")
	case *ast.Field:
		w.walk(n.Type)
	case *ast.LabeledStmt:
		w.walk(n.Stmt)
	case *ast.BranchStmt:
	case *ast.BlockStmt, *ast.IfStmt, *ast.ForStmt, *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.CaseClause, *ast.CommClause:
		w.scoped(func() { w.children(n) })
	case *ast.RangeStmt:
		w.rangeStmt(n)
	case *ast.AssignStmt:
		if n.Tok != gotoken.DEFINE {
			return w
		}
		define(w, n.Lhs, nil, n.Rhs)
	case *ast.ValueSpec:
		define(w, n.Names, n.Type, n.Values)
	case *ast.TypeSpec:
		w.typeSpec(n)
	case *ast.ImportSpec:
		w.importSpec(n)
	case *ast.FuncDecl:
		w.funcDecl(n)
	case *ast.FuncLit:
		w.scoped(func() { w.function(n.Type, n.Body) })
	default:
		return w
	}
	return nil
}

// define declares names, which come into scope only after their values.
func define[Name ast.Expr](w *goWalker, names []Name, typ ast.Expr, values []ast.Expr) {
	w.walk(typ)
	types := make([]goName, len(names))
	for i := range names {
		types[i] = w.named(typ)
		if typ == nil && i < len(values) {
			types[i] = w.typeOf(values[i])
		}
	}
	for _, value := range values {
		w.walk(value)
	}
	for i, name := range names {
		w.declare(name, types[i])
	}
}

func (w *goWalker) rangeStmt(n *ast.RangeStmt) {
	if n.Tok != gotoken.DEFINE {
		w.children(n)
		return
	}
	w.walk(n.X)
	w.scoped(func() {
		w.declare(n.Key, goName{})
		w.declare(n.Value, goName{})
		w.walk(n.Body)
	})
}

// elements walks the inside of a literal of type typ, which is nil if unknown.
// A bare key is taken for a field unless the type is visibly a map or an array.
func (w *goWalker) elements(elements []ast.Expr, typ ast.Expr) {
	var elem ast.Expr
	switch typ := typ.(type) {
	case *ast.ArrayType:
		elem = typ.Elt
	case *ast.MapType:
		elem = typ.Value
	}
	for _, e := range elements {
		if pair, ok := e.(*ast.KeyValueExpr); ok {
			if field, ok := pair.Key.(*ast.Ident); ok && elem == nil {
				w.uses[w.named(typ).dot(field.Name)] = true
			} else {
				w.walk(pair.Key)
			}
			e = pair.Value
		}
		if inner, ok := e.(*ast.CompositeLit); ok && inner.Type == nil {
			w.elements(inner.Elts, elem)
		} else {
			w.walk(e)
		}
	}
}

func (w *goWalker) importSpec(n *ast.ImportSpec) {
	var imp goImport
	imp.path, _ = strconv.Unquote(n.Path.Value) // the parser has checked it
	if n.Name != nil {
		imp.alias = n.Name.Name
	}
	w.imports = append(w.imports, imp)
}

func (w *goWalker) typeSpec(n *ast.TypeSpec) {
	w.declare(n.Name, goName{})
	owner := w.free(n.Name)
	w.scoped(func() {
		w.typeParams(n.TypeParams)
		w.members(n.Type, owner)
	})
}

// members walks a type, and declares its fields or methods as those of owner.
func (w *goWalker) members(typ ast.Node, owner string) {
	var fields []*ast.Field
	switch typ := typ.(type) {
	case *ast.StructType:
		fields = typ.Fields.List
	case *ast.InterfaceType:
		fields = typ.Methods.List
	default:
		w.walk(typ)
	}
	for _, field := range fields {
		for _, id := range field.Names {
			w.declares = append(w.declares, goName{name: owner, member: id.Name})
		}
		if embedded := w.named(field.Type).name; field.Names == nil && embedded != "" {
			w.declares = append(w.declares, goName{name: owner, member: embedded})
		}
		w.walk(field.Type)
	}
}

func (w *goWalker) funcDecl(n *ast.FuncDecl) {
	if n.Recv.NumFields() == 0 {
		w.declare(n.Name, goName{})
		w.scoped(func() { w.function(n.Type, n.Body) })
		return
	}
	receiver := n.Recv.List[0].Type
	owner := w.named(receiver)
	w.declares = append(w.declares, owner.dot(n.Name.Name))
	w.uses[owner] = true
	w.scoped(func() {
		ast.Inspect(receiver, func(node ast.Node) bool {
			if id, ok := node.(*ast.Ident); ok && id.Name != owner.name {
				w.declare(id, goName{}) // a type parameter
			}
			return true
		})
		w.function(n.Type, n.Body, n.Recv)
	})
}

// function walks a signature and a body. Parameters are in scope only in the body.
func (w *goWalker) function(typ *ast.FuncType, body *ast.BlockStmt, receiver ...*ast.FieldList) {
	w.typeParams(typ.TypeParams)
	var names []*ast.Ident
	var types []goName
	for _, list := range append(receiver, typ.Params, typ.Results) {
		for _, field := range fieldsOf(list) {
			w.walk(field.Type)
			for _, id := range field.Names {
				names = append(names, id)
				types = append(types, w.named(field.Type))
			}
		}
	}
	for i, id := range names {
		w.declare(id, types[i])
	}
	if body != nil {
		w.walk(body)
	}
}

// typeParams declares type parameters, which are in scope in their own constraints.
func (w *goWalker) typeParams(list *ast.FieldList) {
	for _, field := range fieldsOf(list) {
		for _, id := range field.Names {
			w.declare(id, goName{})
		}
	}
	for _, field := range fieldsOf(list) {
		w.walk(field.Type)
	}
}

func fieldsOf(list *ast.FieldList) []*ast.Field {
	if list == nil {
		return nil
	}
	return list.List
}
