// Package shell takes a command apart into all that it would start or write,
// without running any of it.
//
// It follows pipes, lists, substitutions and function bodies, and looks inside
// programs that only start another: env, sudo, xargs, sh -c and their kin.
// Quoted text and here-documents are data, unless a shell is to read them.
// What depends on a variable or on input is marked as not known, never guessed.
package shell

import (
	"path"
	"strings"
)

// The limits on a command. Past them, the rest is one [Unknown] part.
const (
	maxDepth  = 16
	maxParts  = 2000
	maxScript = 256 << 10
)

// A Kind says what a part does.
type Kind string

// The kinds of part.
const (
	// Program starts a program, or runs a builtin that acts like one.
	Program Kind = "program"
	// Passive does nothing of note by itself: it is a builtin such as cd, or a
	// wrapper such as env whose command is another part.
	Passive Kind = "passive"
	// Write redirects output to a file. Its words are ">" and the file.
	Write Kind = "write"
	// Unknown runs something that cannot be told from the text.
	Unknown Kind = "unknown"
)

// A Word is an argument.
type Word struct {
	// Text is the argument without its quotes or, if Dynamic, as it was written.
	Text string
	// Dynamic is set if the word is expanded when it runs, to any number of
	// arguments with any text.
	Dynamic bool
}

// A Part is one thing that a command does.
type Part struct {
	Kind  Kind
	Words []Word // never empty
	// Altered names a variable, such as PATH or LD_PRELOAD, that is set for
	// the part and can make it run other code.
	Altered string
	// Parent is the index of the part that starts this one, or -1. At is the
	// parent's word at which this part begins, and InScript is set if that word
	// is a script that holds it.
	Parent, At int
	InScript   bool
}

// Name returns the program's name without its folder.
func (p Part) Name() string { return path.Base(p.Words[0].Text) }

// Args returns the text of the part's words.
func (p Part) Args() []string {
	args := make([]string, len(p.Words))
	for i, w := range p.Words {
		args[i] = w.Text
	}
	return args
}

// String returns the part as a shell would take it.
func (p Part) String() string {
	texts := p.Args()
	for i, w := range p.Words {
		if !w.Dynamic && (i > 0 || p.Kind != Write) {
			texts[i] = Quote(w.Text)
		}
	}
	return strings.Join(texts, " ")
}

// Quote returns text as one word of a shell command. A leading ~ is left bare.
func Quote(text string) string {
	if text != "" && !strings.ContainsAny(text, " \t\r\n'\"\\$`|&;<>()*?[]{}#!") {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// Args returns the parts of a program started with these arguments and no
// shell. A part comes after its parent.
func Args(args []string) []Part {
	words := make([]Word, len(args))
	for i, arg := range args {
		words[i].Text = arg
	}
	var s splitter
	s.command(words, scope{parent: -1})
	return s.parts
}

// Script returns the parts of a shell string. One that does not parse is an
// [Unknown] part, after those of the statements before the fault.
func Script(text string) []Part {
	var s splitter
	s.script(text, scope{parent: -1})
	return s.parts
}

// A splitter gathers parts.
type splitter struct {
	parts []Part
	// parsed counts the bytes of script so far.
	parsed int
}

// A scope is what a part takes from the parts around it.
type scope struct {
	parent, at, depth int
	inScript          bool
	// shell is set if a shell runs the part, so that builtins are at hand.
	shell   bool
	altered string
	// input is a here-document on the part's standard input. piped is set if
	// that input may come from another part or a file.
	input *Word
	piped bool
}

// add appends a part, and returns the scope of the parts that it starts.
func (s *splitter) add(kind Kind, words []Word, in scope) scope {
	if len(s.parts) == maxParts {
		kind, words = Unknown, []Word{{Text: "…", Dynamic: true}}
	}
	if len(s.parts) <= maxParts {
		s.parts = append(s.parts, Part{kind, words, in.altered, in.parent, in.at, in.inScript})
	}
	in.parent, in.at, in.inScript, in.shell = len(s.parts)-1, 0, false, false
	in.depth++
	return in
}

// alters reports whether setting a variable can make a program run other code.
func alters(name string) bool {
	switch name {
	case "PATH", "ENV", "BASH_ENV", "ZDOTDIR", "IFS", "PS4", "PROMPT_COMMAND", "SHELL", "SHELLOPTS", "HOME", "XDG_CONFIG_HOME",
		"PAGER", "EDITOR", "VISUAL", "LESSOPEN", "GCONV_PATH", "NODE_OPTIONS", "PYTHONPATH", "PYTHONHOME", "PYTHONSTARTUP",
		"PERL5OPT", "PERL5LIB", "RUBYOPT", "JAVA_TOOL_OPTIONS", "GOFLAGS", "RUSTC_WRAPPER":
		return true
	}
	for _, prefix := range []string{"GIT_AUTHOR_", "GIT_COMMITTER_", "GIT_TERMINAL_PROMPT", "GIT_OPTIONAL_LOCKS"} {
		if strings.HasPrefix(name, prefix) {
			return false
		}
	}
	for _, prefix := range []string{"LD_", "DYLD_", "GIT_", "BASH_FUNC_"} {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return false
}
