// Package match is the one matcher of command rules, such as "git push *".
//
// A rule is read in two ways. To let something through, it must fit word for
// word ([Rule.Permits]). To hold something back, it also fits other spellings
// of the same command ([Rule.Catches]). So a doubt never ends in a yes.
package match

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
)

// A Rule is a program and a pattern for its arguments.
type Rule struct {
	// Text is the rule as it was written.
	Text    string
	program pattern
	args    []pattern
	// operands are the args that are not options.
	operands []pattern
	// open is set by a last *, which takes any further arguments.
	open bool
}

// A pattern is a word, cut at each * that stands for any text.
type pattern []string

func (p pattern) literal() bool { return len(p) == 1 }
func (p pattern) any() bool     { return len(p) == 2 && p[0] == "" && p[1] == "" }
func (p pattern) option() bool  { return isOption(p[0]) }

func isOption(text string) bool { return len(text) > 1 && text[0] == '-' && text != "--" }

func (p pattern) matches(text string) bool {
	if p.literal() {
		return p[0] == text
	}
	text, ok := strings.CutPrefix(text, p[0])
	for _, piece := range p[1 : len(p)-1] {
		if ok {
			_, text, ok = strings.Cut(text, piece)
		}
	}
	return ok && strings.HasSuffix(text, p[len(p)-1])
}

// Parse compiles a rule. Its words are split and quoted as in a shell.
func Parse(text string) (Rule, error) {
	words, err := split(text)
	if err != nil {
		return Rule{}, err
	}
	if len(words) == 0 || words[0].literal() && words[0][0] == "" {
		return Rule{}, errors.New("it names no program")
	}
	r := Rule{Text: text, program: words[0], args: words[1:], open: words[len(words)-1].any()}
	if r.open && len(r.args) > 0 {
		r.args = r.args[:len(r.args)-1]
	}
	r.operands = slices.DeleteFunc(slices.Clone(r.args), pattern.option)
	if r.program.literal() {
		r.program[0] = cleanProgram(r.program[0])
	}
	return r, nil
}

// cleanProgram cleans a path and keeps it a path: ./git is not git.
func cleanProgram(name string) string {
	if !strings.Contains(name, "/") {
		return name
	}
	if name = path.Clean(name); !strings.Contains(name, "/") {
		return "./" + name
	}
	return name
}

func split(text string) ([]pattern, error) {
	var words []pattern
	var word pattern
	var piece []byte
	var quote byte
	begun := false
	end := func() {
		if begun {
			words = append(words, append(word, string(piece)))
		}
		word, piece, begun = nil, piece[:0], false
	}
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && quote != '\'' && i+1 < len(text):
			i++
			piece = append(piece, text[i])
		case quote != 0 && c == quote:
			quote = 0
		case quote != 0:
			piece = append(piece, c)
		case c == '\'' || c == '"':
			quote = c
		case c == ' ' || c == '\t' || c == '\n':
			end()
			continue
		case c == '*':
			word, piece = append(word, string(piece)), piece[:0]
		case c == '>' && i == 0:
			words = append(words, pattern{">"})
			continue
		case strings.IndexByte("|&;<>()$`", c) >= 0:
			return nil, fmt.Errorf("%c is shell syntax, and a rule names one program with its arguments", c)
		default:
			piece = append(piece, c)
		}
		begun = true
	}
	if quote != 0 {
		return nil, fmt.Errorf("a %c is not closed", quote)
	}
	end()
	return words, nil
}

// Spelled counts the words at the rule's start that hold no *.
func (r *Rule) Spelled() int {
	if !r.program.literal() {
		return 0
	}
	if i := slices.IndexFunc(r.args, func(p pattern) bool { return !p.literal() }); i >= 0 {
		return 1 + i
	}
	return 1 + len(r.args)
}

// Includes reports whether r surely matches all that inner does.
func (r *Rule) Includes(inner *Rule) bool {
	includes := func(outer, inner pattern) bool {
		return outer.any() || slices.Equal(outer, inner) || inner.literal() && outer.matches(inner[0])
	}
	if len(r.args) > len(inner.args) || !r.open && (inner.open || len(r.args) != len(inner.args)) {
		return false
	}
	return includes(r.program, inner.program) && slices.EqualFunc(r.args, inner.args[:len(r.args)], includes)
}
