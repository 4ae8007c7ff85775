package shell

import (
	"errors"
	"io"
	"path"
	"runtime"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// script adds the parts of a shell string.
func (s *splitter) script(text string, in scope) {
	in.shell, in.inScript = true, true
	whole := []Word{{Text: text, Dynamic: true}}
	if s.parsed += len(text); s.parsed > maxScript || in.depth > maxDepth {
		s.add(Unknown, whole, in)
		return
	}
	if in.input != nil {
		in.input, in.piped = nil, true
	}
	w := walker{s, text}
	for stmt, err := range syntax.NewParser().StmtsSeq(shallowReader{strings.NewReader(text)}) {
		if err != nil {
			s.add(Unknown, whole, in)
			return
		}
		w.statement(stmt, in)
	}
}

// A shallowReader fails when it is called from too deep a stack. The parser
// recurses once for each bracket and has no limit of its own, so a script of
// brackets alone would cost the supervisor hundreds of megabytes.
type shallowReader struct{ io.Reader }

func (r shallowReader) Read(p []byte) (int, error) {
	const maxFrames = 4000
	if _, _, _, deeper := runtime.Caller(maxFrames); deeper {
		return 0, errors.New("nested too deeply")
	}
	return r.Reader.Read(p)
}

// A walker visits the syntax tree of one script.
type walker struct {
	*splitter
	source string
}

func (w walker) statement(stmt *syntax.Stmt, in scope) {
	inner := in
	for _, r := range stmt.Redirs {
		if r.N != nil && r.N.Value != "0" {
			continue
		}
		switch r.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			inner.input = new(w.hereDocument(r))
		case syntax.WordHdoc:
			inner.input = new(w.word(r.Word))
		case syntax.RdrIn, syntax.DplIn, syntax.RdrInOut:
			inner.input, inner.piped = nil, true
		}
	}
	if stmt.Cmd != nil {
		w.walk(stmt.Cmd, inner)
	}
	for _, r := range stmt.Redirs {
		w.redirect(r, in)
		w.walk(r, in)
	}
}

func (w walker) walk(root syntax.Node, in scope) {
	syntax.Walk(root, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Stmt:
			w.statement(node, in)
			return false
		case *syntax.BinaryCmd:
			right := in
			if node.Op == syntax.Pipe || node.Op == syntax.PipeAll {
				right.input, right.piped = nil, true
			}
			w.statement(node.X, in)
			w.statement(node.Y, right)
			return false
		case *syntax.CallExpr:
			w.call(node, in)
		case *syntax.DeclClause:
			for _, a := range node.Args {
				w.assignment(a, in)
			}
		case *syntax.WordIter:
			w.setting(node.Name.Value, node, in)
		case *syntax.ParamExp:
			if node.Exp != nil && node.Param != nil && (node.Exp.Op == syntax.AssignUnset || node.Exp.Op == syntax.AssignUnsetOrNull) {
				w.setting(node.Param.Value, node, in)
			}
			// ${x@P} runs the substitutions in x.
			if node.Exp != nil && node.Exp.Op == syntax.OtherParamOps && node.Exp.Word != nil && node.Exp.Word.Lit() == "P" {
				w.add(Unknown, []Word{w.dynamic(node)}, in)
			}
		}
		return true
	})
}

func (w walker) call(call *syntax.CallExpr, in scope) {
	words := make([]Word, len(call.Args))
	for i, arg := range call.Args {
		words[i] = w.word(arg)
	}
	for _, a := range call.Assigns {
		if len(words) == 0 {
			w.assignment(a, in)
		} else if a.Name != nil && alters(a.Name.Value) {
			in.altered = a.Name.Value
		}
	}
	w.command(words, in)
}

// assignment handles one that lasts for the rest of the script.
func (w walker) assignment(a *syntax.Assign, in scope) {
	switch {
	case a.Name != nil:
		w.setting(a.Name.Value, a, in)
	case a.Value != nil:
		// An option, or a quoted or computed assignment. With -n, one name
		// comes to stand for another.
		word := w.word(a.Value)
		if word.Dynamic || strings.HasPrefix(word.Text, "-") && strings.Contains(word.Text, "n") {
			w.add(Unknown, []Word{w.dynamic(a)}, in)
		} else {
			name, _, _ := strings.Cut(word.Text, "=")
			w.setting(name, a, in)
		}
	}
}

// setting adds a part for a variable that changes what later parts run.
func (w walker) setting(name string, node syntax.Node, in scope) {
	if alters(name) {
		in.altered = name
		w.add(Program, []Word{{Text: "export"}, w.dynamic(node)}, in)
	}
}

func (w walker) redirect(r *syntax.Redirect, in scope) {
	switch r.Op {
	case syntax.RdrIn, syntax.DplIn, syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc:
		return
	}
	target := w.word(r.Word)
	if !target.Dynamic {
		if r.Op == syntax.DplOut && strings.Trim(target.Text, "0123456789-") == "" {
			return
		}
		switch target.Text = path.Clean(target.Text); target.Text {
		case "/dev/null", "/dev/stdout", "/dev/stderr", "/dev/tty", "/dev/fd/1", "/dev/fd/2":
			return
		}
	}
	in.altered = ""
	w.add(Write, []Word{{Text: ">"}, target}, in)
}
