// Package rego runs a policy's Rego rules with embedded OPA.
//
// The rules are `deny` and `ask` in `package agentgate`. They see only their
// input: the builtins that reach the network, the environment, the clock or
// the disk do not compile. It drives OPA's evaluator directly, since OPA's own
// rego package links half as much again into every start of the binary.
package rego

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/storage"
	"github.com/open-policy-agent/opa/v1/storage/inmem"
	"github.com/open-policy-agent/opa/v1/topdown"
)

// maxDepth bounds the nesting of brackets, on which OPA's parser is slow.
const maxDepth = 100

// An Error is a fault in a module. File is empty for one in the set of them.
type Error struct {
	File          string
	Line, Column  int
	Message, Hint string
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message) }

// Rules are compiled modules. They are safe for concurrent use.
type Rules struct {
	compiler *ast.Compiler
	store    storage.Store
}

// Compile checks modules, which maps a file's name to its text. Its errors
// are of type [*Error].
func Compile(modules map[string]string) (*Rules, error) {
	capabilities := ast.CapabilitiesForThisVersion()
	capabilities.AllowNet = []string{}
	capabilities.Builtins = slices.DeleteFunc(slices.Clone(capabilities.Builtins), forbidden)

	parsed := map[string]*ast.Module{}
	for _, name := range slices.Sorted(maps.Keys(modules)) {
		parser := ast.NewParser().WithFilename(name).WithReader(strings.NewReader(modules[name])).WithMaxRecursionDepth(maxDepth)
		if _, _, faults := parser.WithRegoVersion(ast.RegoV1).Parse(); len(faults) > 0 {
			return nil, first(name, faults)
		}
		module, err := ast.ParseModuleWithOpts(name, modules[name], ast.ParserOptions{RegoVersion: ast.RegoV1, Capabilities: capabilities})
		if err != nil {
			return nil, first(name, err)
		}
		parsed[name] = module
	}
	if err := checkNames(parsed); err != nil {
		return nil, err
	}
	compiler := ast.NewCompiler().WithCapabilities(capabilities)
	if compiler.Compile(parsed); compiler.Failed() {
		return nil, first("", compiler.Errors)
	}
	return &Rules{compiler, inmem.New()}, nil
}

// forbidden picks the builtins that look outside their arguments, and those
// that can run on past a time-out.
func forbidden(b *ast.Builtin) bool {
	return b.Nondeterministic || slices.ContainsFunc([]string{
		"http.", "net.lookup", "opa.", "rego.", "providers.", "graphql.", "crypto.x509.", "io.jwt.",
		"json.match_schema", "json.verify_schema", "strings.render_template", "bits.lsh",
	}, func(prefix string) bool { return strings.HasPrefix(b.Name, prefix) })
}

// checkNames refuses modules whose rules would never be looked at.
func checkNames(modules map[string]*ast.Module) error {
	const hint = "write `deny contains \"why\" if { … }`, or the same with ask, in `package agentgate`"
	found := false
	for _, name := range slices.Sorted(maps.Keys(modules)) {
		ours := modules[name].Package.Path.String() == "data.agentgate"
		for _, rule := range modules[name].Rules {
			head, at := rule.Head.Ref()[0].String(), rule.Location
			switch decides := head == "deny" || head == "ask"; {
			case ours && head == "allow":
				return &Error{name, at.Row, at.Col, "a Rego rule can only tighten a verdict, so allow has no effect", hint}
			case decides && len(rule.Head.Args) > 0:
				return &Error{name, at.Row, at.Col, head + " cannot be a function", hint}
			case decides && !ours:
				return &Error{name, at.Row, at.Col, head + " is outside `package agentgate`, so it has no effect", hint}
			case decides:
				found = true
			}
		}
	}
	if !found {
		return &Error{Message: "the Rego files have no deny or ask rule", Hint: hint}
	}
	return nil
}

func first(file string, err error) *Error {
	fault, _ := errors.AsType[*ast.Error](err)
	if list, ok := errors.AsType[ast.Errors](err); ok && len(list) > 0 {
		fault = list[0]
	}
	e := &Error{file, 1, 1, err.Error(), "the rules are Rego v1, without the builtins for the network, the environment, the clock and chance"}
	if fault != nil {
		e.Message = fault.Message
		if at := fault.Location; at != nil && at.File != "" {
			e.File, e.Line, e.Column = at.File, max(at.Row, 1), max(at.Col, 1)
		}
	}
	return e
}

// An Answer holds the reasons that the rules gave, sorted.
type Answer struct{ Deny, Ask []string }

// Eval runs the rules until ctx ends. Any error must be taken for a deny.
func (r *Rules) Eval(ctx context.Context, in Input) (answer Answer, err error) {
	input := in.term()
	cancel := topdown.NewCancel()
	defer context.AfterFunc(ctx, cancel.Cancel)()
	txn, err := r.store.NewTransaction(ctx)
	if err != nil {
		return Answer{}, err
	}
	defer r.store.Abort(ctx, txn)

	reasons := func(name string) ([]string, error) {
		rule := ast.RefTerm(ast.DefaultRootDocument, ast.StringTerm("agentgate"), ast.StringTerm(name))
		results, err := topdown.NewQuery(ast.NewBody(ast.Equality.Expr(rule, ast.VarTerm("x")))).
			WithCompiler(r.compiler).WithStore(r.store).WithTransaction(txn).
			WithInput(input).WithCancel(cancel).WithStrictBuiltinErrors(true).Run(ctx)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		} else if err != nil || len(results) == 0 {
			return nil, err
		}
		return texts(name, results[0]["x"])
	}
	if answer.Deny, err = reasons("deny"); err != nil || len(answer.Deny) > 0 {
		return answer, err
	}
	answer.Ask, err = reasons("ask")
	return answer, err
}

// texts reads a rule's value: a set of reasons, one reason, or a boolean.
func texts(name string, value *ast.Term) (reasons []string, err error) {
	add := func(t *ast.Term) {
		if text, ok := t.Value.(ast.String); ok {
			reasons = append(reasons, string(text))
		} else {
			reasons = append(reasons, t.String())
		}
	}
	switch v := value.Value.(type) {
	case ast.Set:
		v.Sorted().Foreach(add)
	case ast.String:
		add(value)
	case ast.Boolean:
		if v {
			reasons = []string{name + " is true"}
		}
	default:
		return nil, fmt.Errorf("%s is not a set of reasons or a boolean", name)
	}
	return reasons, nil
}
