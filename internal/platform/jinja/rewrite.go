package jinja

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	tags "github.com/nikolalohinski/gonja/v2/builtins/control_structures"
	"github.com/nikolalohinski/gonja/v2/exec"
	"github.com/nikolalohinski/gonja/v2/nodes"
	"github.com/nikolalohinski/gonja/v2/tokens"
)

// Filters that only rewrite inserts. Each has a space, so no tag can name it.
const (
	opChecked = "op checked" // ends the template on an error, and counts the value
	opText    = "op text"
	opBinary  = "op binary"
	opNot     = "op not"
	opItem    = "op item"
	opSlice   = "op slice"
	opItems   = "op items"
	opMethod  = "op method"
	opTest    = "op test"
	opDescend = "op descend"
)

type rewriter struct {
	*source
	env *exec.Environment
}

// rewrite replaces the expressions that gonja gets wrong, and makes every one count against the budget.
func rewrite(root *nodes.Template, src *source, env *exec.Environment) {
	rewriter{src, env}.walk(reflect.ValueOf(root.Nodes))
}

// walk rewrites every node under v. gonja has no visitor for expressions, and its tags keep theirs in unexported fields.
func (r rewriter) walk(v reflect.Value) {
	switch v.Kind() {
	case reflect.Interface:
		if node, ok := v.Interface().(nodes.Node); ok {
			v.Set(reflect.ValueOf(r.node(node)))
		}
	case reflect.Pointer:
		if call, ok := v.Interface().(*nodes.FilterCall); ok && !r.env.Filters.Exists(call.Name) {
			fail("there is no filter %s here; docs/metadata.md lists those that there are", call.Name)
		}
		if !v.IsNil() && v.Type() != reflect.TypeFor[*tokens.Token]() {
			r.walk(v.Elem())
		}
	case reflect.Slice:
		for i := range v.Len() {
			r.walk(v.Index(i))
		}
	case reflect.Map:
		for _, key := range v.MapKeys() {
			if node, ok := v.MapIndex(key).Interface().(nodes.Node); ok {
				v.SetMapIndex(key, reflect.ValueOf(r.node(node)))
			}
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.Name != "target" { // What set assigns to is not evaluated.
				r.walk(reflect.NewAt(field.Type, value.Addr().UnsafePointer()).Elem())
			}
		}
	}
}

func apply(to nodes.Node, filter string, args ...nodes.Expression) *nodes.FilteredExpression {
	call := &nodes.FilterCall{Token: &tokens.Token{}, Name: filter, Args: args}
	return &nodes.FilteredExpression{Expression: to, Filters: []*nodes.FilterCall{call}}
}

func literal(text string) nodes.Expression {
	return &nodes.String{Location: &tokens.Token{Val: text}, Val: text}
}

// checked takes the name that n looks up, if it is one.
func checked(n nodes.Node, name string) nodes.Node { return apply(n, opChecked, literal(name)) }

// orUndefined rewrites the operand of "is defined" or default, which alone may be missing.
func (r rewriter) orUndefined(n nodes.Node) nodes.Node {
	switch n.(type) {
	case *nodes.Name, *nodes.GetItem, *nodes.GetAttribute:
		return r.node(n).(*nodes.FilteredExpression).Expression
	}
	return r.node(n)
}

func (r rewriter) optional(n nodes.Node) nodes.Node {
	if n == nil {
		return &nodes.None{Location: &tokens.Token{}}
	}
	return r.node(n)
}

func (r rewriter) node(node nodes.Node) nodes.Node {
	switch n := node.(type) {
	case *nodes.String:
		if i, err := strconv.Atoi(n.Val); err == nil { // The others name a macro's parameters.
			return literal(r.strings[i])
		}
		return n
	case *nodes.Name:
		return checked(n, n.Name.Val)
	case *nodes.Output:
		n.Expression = apply(r.node(n.Expression), opText)
		return n
	case *nodes.Negation:
		return apply(r.node(n.Term), opNot)
	case *nodes.BinaryExpression:
		return r.binary(n)
	case *nodes.GetItem:
		return checked(apply(r.node(n.Node), opItem, r.optional(n.Arg)), "")
	case *nodes.GetSlice:
		return checked(apply(r.node(n.Node), opSlice, r.optional(n.Start), r.optional(n.End), r.optional(n.Step)), "")
	case *nodes.TestExpression:
		return r.test(n)
	case *nodes.FilteredExpression:
		return r.filtered(n)
	case *nodes.Call:
		return r.call(n)
	}
	r.walk(reflect.ValueOf(node))
	switch n := node.(type) {
	case *tags.ForControlStructure:
		n.ObjectEvaluator = checked(apply(n.ObjectEvaluator, opItems), "")
	case *tags.CallControlStructure:
		n.Call.Parent = nil
	case *nodes.GetAttribute, *nodes.List, *nodes.Tuple, *nodes.Dict, *nodes.UnaryExpression:
		return checked(node, "")
	}
	return node
}

func both(left, right nodes.Node) nodes.Node {
	and := &nodes.BinOperator{Token: &tokens.Token{Type: tokens.And, Val: "and"}}
	return &nodes.BinaryExpression{Left: left, Operator: and, Right: right}
}

func isComparison(n nodes.Node) bool {
	binary, ok := n.(*nodes.BinaryExpression)
	return ok && strings.ContainsAny(binary.Operator.Token.Val, "=<>")
}

func (r rewriter) binary(n *nodes.BinaryExpression) nodes.Node {
	operator := cmp.Or(r.operators[n.Operator.Token.Pos], n.Operator.Token.Val)
	if isComparison(n) && isComparison(n.Left) {
		// a < b < c means a < b and b < c. Rewriting the first of those rewrites b in place.
		first := n.Left.(*nodes.BinaryExpression)
		holds := r.node(first)
		n.Right = r.node(n.Right)
		return both(holds, checked(apply(first.Right, opBinary, literal(operator), n.Right), ""))
	}
	n.Left, n.Right = r.node(n.Left), r.node(n.Right)
	if operator == "and" || operator == "or" {
		return n
	}
	return checked(apply(n.Left, opBinary, literal(operator), n.Right), "")
}

func (r rewriter) test(n *nodes.TestExpression) nodes.Node {
	name := strings.ToLower(n.Test.Name)
	known := []string{"defined", "undefined", "none", "string", "number", "integer", "float", "boolean", "mapping", "even", "odd"}
	if !slices.Contains(known, name) || len(n.Test.Args) > 0 {
		fail("there is no test %s here, only %s", name, strings.Join(known, ", "))
	}
	if _, ambiguous := n.Expression.(*nodes.BinaryExpression); ambiguous {
		fail("put parentheses around what 'is %s' applies to", name)
	}
	if strings.HasSuffix(name, "defined") {
		return apply(r.orUndefined(n.Expression), opTest, literal(name))
	}
	return apply(r.node(n.Expression), opTest, literal(name))
}

func (r rewriter) filtered(n *nodes.FilteredExpression) (out nodes.Node) {
	r.walk(reflect.ValueOf(n.Filters))
	if first := n.Filters[0].Name; first == "default" || first == "d" {
		out = r.orUndefined(n.Expression)
	} else {
		out = r.node(n.Expression)
	}
	for i := range n.Filters {
		out = checked(&nodes.FilteredExpression{Expression: out, Filters: n.Filters[i : i+1]}, "")
	}
	return out
}

func (r rewriter) call(n *nodes.Call) nodes.Node {
	name, isName := n.Func.(*nodes.Name)
	if isName && name.Name.Val == "dict" && len(n.Args) == 0 {
		return r.node(dictLiteral(n))
	}
	r.walk(reflect.ValueOf(n.Args))
	r.walk(reflect.ValueOf(n.Kwargs))
	if method, ok := n.Func.(*nodes.GetAttribute); ok {
		if !slices.Contains(strings.Fields(methodNames), method.Attribute) || len(n.Kwargs) > 0 {
			fail("there is no method %s here, only these, with arguments by position: %s", method.Attribute, methodNames)
		}
		return checked(apply(r.node(method.Node), opMethod, append([]nodes.Expression{literal(method.Attribute)}, n.Args...)...), "")
	}
	n.Func, n.Parent = r.node(n.Func), nil
	levels := func(count int) nodes.Expression { return &nodes.Integer{Location: n.Location, Val: count} }
	entered := both(apply(levels(1), opDescend, levels(1)), checked(n, ""))
	return apply(entered, opDescend, levels(-1))
}

// dictLiteral turns dict(a=1) into {'a': 1}, because gonja forgets the order of keyword arguments.
func dictLiteral(n *nodes.Call) *nodes.Dict {
	dict := &nodes.Dict{Token: n.Location}
	inOrder := func(a, b string) int { return n.Kwargs[a].Position().Pos - n.Kwargs[b].Position().Pos }
	for _, key := range slices.SortedFunc(maps.Keys(n.Kwargs), inOrder) {
		dict.Pairs = append(dict.Pairs, &nodes.Pair{Key: literal(key), Value: n.Kwargs[key]})
	}
	return dict
}
