package match

import (
	"path"
	"slices"
	"strings"

	"agentgate/boundary/shell"
)

// A Subject is a part of a command, ready to be matched.
type Subject struct {
	shell.Part
	// Installed is set if the task cannot have supplied the program, so that
	// its name says what it is.
	Installed bool
	// Alias is another name that the program goes by, or empty.
	Alias string
	// Local is the program's path from the project's top, as "./name", or empty.
	Local string
}

// A Fit says whether a rule catches a part.
type Fit int

// The fits, weakest first.
const (
	No Fit = iota
	// Maybe means that it depends on what a word expands to.
	Maybe
	Yes
)

// Permits reports whether the rule surely matches s, word for word.
func (r *Rule) Permits(s *Subject) bool {
	if s.Kind == shell.Unknown || s.Altered != "" {
		return false
	}
	if r.program.any() && r.open && len(r.args) == 0 {
		return true
	}
	if named := r.namesPath(s) || s.Installed && r.program.matches(s.Name()); !named {
		return false
	}
	args, harmless := s.Plain()
	return r.inOrder(s.Words[1:], true) == Yes || harmless && r.inOrder(args, true) == Yes
}

// namesPath matches a rule whose program is a path. One in the project may be
// written with or without a leading "./".
func (r *Rule) namesPath(s *Subject) bool {
	if !strings.Contains(r.program[0], "/") {
		return false
	}
	program, local := cleanProgram(s.Words[0].Text), s.Local
	if strings.Contains(program, "/") && !path.IsAbs(program) && !strings.HasPrefix(program, "../") {
		local = "./" + path.Clean(program)
	}
	return r.program.matches(program) || local != "" && (r.program.matches(local) || r.program.matches(local[len("./"):]))
}

// Catches says whether the rule matches s in any spelling: with the program in
// any folder, and, if the rule ends in *, with options in any place.
func (r *Rule) Catches(s *Subject) Fit {
	program := r.program
	if program.literal() {
		program = pattern{path.Base(program[0])}
	}
	if named := program.matches(s.Name()) || s.Alias != "" && program.matches(s.Alias) || r.namesPath(s); !named {
		return No
	}
	args, _ := s.Plain()
	fit := max(r.inOrder(s.Words[1:], false), r.inOrder(args, false))
	if fit != Yes && r.open {
		if operands := r.hasOperands(args); operands > fit {
			fit = max(fit, min(operands, r.hasOptions(s.Words[1:])))
		}
	}
	return fit
}

// inOrder matches word for word. With confined, a * does not stand for a way
// up through "..".
func (r *Rule) inOrder(args []shell.Word, confined bool) Fit {
	for i, p := range r.args {
		switch {
		case i == len(args):
			return No
		case args[i].Dynamic:
			return Maybe
		case !p.matches(args[i].Text):
			return No
		case confined && !p.literal() && !p.any() && slices.Contains(strings.Split(args[i].Text, "/"), ".."):
			return No
		}
	}
	switch rest := args[len(r.args):]; {
	case r.open || len(rest) == 0:
		return Yes
	case !slices.ContainsFunc(rest, func(w shell.Word) bool { return !w.Dynamic }):
		return Maybe
	}
	return No
}

// hasOperands looks for the rule's words that are not options, in order. It
// may pass over an option, and over the word after one, which may be its value.
func (r *Rule) hasOperands(args []shell.Word) Fit {
	operands := r.operands
	// reached[n] says that the words so far can be read as n of the operands.
	reached := make([]bool, len(operands)+1)
	reached[0] = true
	fit, mayBeValue := No, false
	for _, arg := range args {
		if reached[len(operands)] {
			break
		}
		if arg.Dynamic && slices.Contains(reached, true) {
			fit = Maybe
		}
		option := isOption(arg.Text) || arg.Text == "--"
		for n := len(operands) - 1; n >= 0; n-- {
			if reached[n] && !arg.Dynamic && operands[n].matches(arg.Text) {
				reached[n+1] = true
			}
			reached[n] = reached[n] && (option || mayBeValue)
		}
		mayBeValue = isOption(arg.Text) && !strings.Contains(arg.Text, "=")
	}
	if reached[len(operands)] {
		return Yes
	}
	return fit
}

// hasOptions looks for the rule's options anywhere, and for the letters of a
// short one such as -rf in any cluster.
func (r *Rule) hasOptions(args []shell.Word) Fit {
	var letters []byte
	missing := No
	for _, arg := range args {
		if arg.Dynamic {
			missing = Maybe
		} else if isCluster(arg.Text, 6) {
			letters = append(letters, arg.Text[1:]...)
		}
	}
	for _, p := range r.args {
		if !p.option() || p.literal() && isCluster(p[0], 3) && strings.Trim(p[0][1:], string(letters)) == "" {
			continue
		}
		if !slices.ContainsFunc(args, func(w shell.Word) bool {
			name, _, _ := strings.Cut(w.Text, "=")
			return p.matches(w.Text) || p.matches(name)
		}) {
			return missing
		}
	}
	return Yes
}

func isCluster(text string, most int) bool {
	return isOption(text) && len(text) <= 1+most &&
		!strings.ContainsFunc(text[1:], func(r rune) bool { return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') })
}
