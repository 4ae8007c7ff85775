package shell

import (
	"path"
	"slices"
	"strings"
)

// command adds the part for a simple command, and those that it starts.
func (s *splitter) command(words []Word, in scope) {
	if len(words) == 0 {
		return
	}
	if words[0].Dynamic || in.depth > maxDepth {
		s.add(Unknown, words, in)
		return
	}
	if in.shell && s.builtin(words, in) {
		return
	}
	switch name := path.Base(words[0].Text); name {
	case "sh", "bash", "dash", "ash", "ksh", "mksh", "zsh":
		s.shell(words, in)
	case "find":
		s.find(words, in)
	case "git":
		s.git(words, in)
	default:
		if w, ok := wrapperFor(name); ok {
			s.unwrap(w, words, in)
		} else {
			s.add(Program, words, in)
		}
	}
}

// builtin handles what only a shell runs, and reports whether words were that.
func (s *splitter) builtin(words []Word, in scope) bool {
	switch words[0].Text {
	case "cd", "pushd", "popd", ":", "true", "false", "test", "[", "set", "shift", "exit", "return", "break", "continue", "wait", "umask":
		s.add(Passive, words, in)
	case "eval":
		s.scriptAt(words, 1, len(words), s.add(Passive, words, in))
	case "trap":
		at := 1
		if len(words) > 1 && words[1].Text == "--" {
			at++
		}
		inner := s.add(Passive, words, in)
		if at+1 < len(words) && !strings.HasPrefix(words[at].Text, "-") || at < len(words) && words[at].Dynamic {
			s.scriptAt(words, at, at+1, inner)
		}
	case "alias":
		s.add(Unknown, words, in)
	case "read", "unset", "printf":
		// Each can set or clear the variable that it names.
		if words[0].Text != "printf" || len(words) > 1 && strings.HasPrefix(words[1].Text, "-v") {
			for _, w := range words[1:] {
				if name := strings.TrimPrefix(w.Text, "-v"); alters(name) {
					in.altered = name
				}
			}
		}
		s.add(Program, words, in)
	default:
		return false
	}
	return true
}

// scriptAt adds the parts of the script that words[from:to] make when joined.
func (s *splitter) scriptAt(words []Word, from, to int, in scope) {
	if from >= to {
		return
	}
	in.at, in.inScript = to-1, true
	script := Part{Words: words[from:to]}
	if slices.ContainsFunc(script.Words, func(w Word) bool { return w.Dynamic }) {
		s.add(Unknown, script.Words, in)
		return
	}
	s.script(strings.Join(script.Args(), " "), in)
}

// shell handles sh and its kin.
func (s *splitter) shell(words []Word, in scope) {
	kind, hasScript, fromInput := Passive, false, false
	at := 1
	for ; at < len(words) && !words[at].Dynamic; at++ {
		option := words[at].Text
		if option == "--" || option == "-" {
			at++
			break
		}
		if option == "--rcfile" || option == "--init-file" {
			kind = Program
			at++
		} else if !strings.HasPrefix(option, "-") && !strings.HasPrefix(option, "+") {
			break
		} else if !strings.HasPrefix(option, "--") {
			hasScript = hasScript || strings.Contains(option, "c")
			fromInput = fromInput || strings.Contains(option, "s")
			at += strings.Count(strings.ToLower(option), "o") // -o and -O take a name
		}
	}
	fromInput = fromInput || at >= len(words) || words[at].Text == "/dev/stdin"
	switch {
	case hasScript && at < len(words):
		s.scriptAt(words, at, at+1, s.add(kind, words, in))
	case fromInput && in.input != nil && !in.input.Dynamic:
		inner := s.add(kind, words, in)
		inner.at = len(words)
		s.script(in.input.Text, inner)
	case fromInput && (in.input != nil || in.piped), at < len(words) && words[at].Dynamic:
		s.add(Unknown, words, in)
	default:
		s.add(Program, words, in)
	}
}

// find adds the commands of find's -exec and its kin.
func (s *splitter) find(words []Word, in scope) {
	inner := s.add(Program, words, in)
	for i := 1; i < len(words); i++ {
		switch words[i].Text {
		case "-exec", "-execdir", "-ok", "-okdir":
			inner.at = i + 1
			for i++; i < len(words) && words[i].Text != ";" && (words[i].Text != "+" || words[i-1].Text != "{}"); {
				i++
			}
			s.command(filled(words[inner.at:i], "{}"), inner)
		}
	}
}

// filled returns words with those that hold a placeholder marked as dynamic.
func filled(words []Word, placeholder string) []Word {
	words = slices.Clone(words)
	for i, w := range words {
		words[i].Dynamic = w.Dynamic || strings.Contains(w.Text, placeholder)
	}
	return words
}
