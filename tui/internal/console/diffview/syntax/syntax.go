// Package syntax finds the keywords, strings and comments in source code, with
// chroma's lexers.
//
// Importing chroma's own lexers package would add several milliseconds to every
// start of the program. So the definitions lie in an archive, which go generate
// makes from the module, and each is unpacked when a file first needs it.
//
// The result is ranges of bytes and never text, so a lexer that goes wrong can
// spoil a line's colours and nothing else.
package syntax

import (
	"context"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/alecthomas/chroma/v2"
)

// A Class is what a piece of source code is.
type Class uint8

// The classes. Classes is their number.
const (
	Plain Class = iota
	Keyword
	Type
	Function
	String
	Constant
	Comment
	Classes
)

// A Span gives a class to bytes [Start, End) of a line.
type Span struct {
	Start, End int32
	Class      Class
}

// Past these lengths a line, or the rest of the lines, is left plain. A rule's
// time and memory can grow with all that follows it.
const (
	longestLine   = 1000
	longestSource = 128 << 10
)

// patience bounds the lexing of one text. It is looked at between tokens, and
// chroma gives up on each rule after a quarter of a second.
const patience = time.Second

// Colour returns the spans of each line, in order and without the plain ones.
// The lines have no line feeds. When ctx or patience ends, the rest are left plain.
func (l Language) Colour(ctx context.Context, lines []string) (spans [][]Span) {
	spans = make([][]Span, len(lines))
	if l.lexer == nil {
		return spans
	}
	defer func() { _ = recover() }() // chroma panics on a faulty rule; colours are not worth a crash

	source := join(lines)
	next, err := l.lexer.Tokenise(&chroma.TokeniseOptions{State: "root"}, source)
	if err != nil {
		return spans
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	line, column := 0, 0
	advance := func(n int, class Class) {
		for piece := range strings.Lines(source[:n]) {
			text, ends := strings.CutSuffix(piece, "\n")
			if class != Plain && text != "" {
				spans[line] = extend(spans[line], Span{int32(column), int32(column + len(text)), class})
			}
			if column += len(text); ends {
				line, column = line+1, 0
			}
		}
		source = source[n:]
	}
	for token := next(); token != chroma.EOF && ctx.Err() == nil; token = next() {
		// Some rules drop a part of what they match.
		if dropped := strings.Index(source, token.Value); dropped >= 0 {
			advance(dropped, Plain)
			advance(len(token.Value), classOf(token.Type))
		}
	}
	return spans
}

func extend(spans []Span, s Span) []Span {
	if last := len(spans) - 1; last >= 0 && spans[last].End == s.Start && spans[last].Class == s.Class {
		spans[last].End = s.End
		return spans
	}
	return append(spans, s)
}

// join makes the lexer's input: valid UTF-8, with every byte at its offset.
func join(lines []string) string {
	var out strings.Builder
	for _, line := range lines {
		if out.Len() > longestSource {
			break
		}
		for len(line) > 0 && len(line) <= longestLine {
			r, size := utf8.DecodeRuneInString(line)
			if r == utf8.RuneError && size == 1 {
				r = '?'
			}
			out.WriteRune(r)
			line = line[size:]
		}
		out.WriteByte('\n')
	}
	return out.String()
}

func classOf(t chroma.TokenType) Class {
	switch t {
	case chroma.KeywordType, chroma.NameClass, chroma.NameException, chroma.NameTag, chroma.NameBuiltin:
		return Type
	case chroma.NameFunction, chroma.NameFunctionMagic, chroma.NameDecorator, chroma.NameAttribute:
		return Function
	case chroma.KeywordConstant, chroma.NameConstant, chroma.NameBuiltinPseudo, chroma.LiteralStringEscape:
		return Constant
	case chroma.OperatorWord, chroma.CommentPreproc, chroma.GenericHeading, chroma.GenericSubheading:
		return Keyword
	}
	switch {
	case t.InCategory(chroma.Keyword):
		return Keyword
	case t.InCategory(chroma.Comment):
		return Comment
	case t.InSubCategory(chroma.LiteralString):
		return String
	case t.InSubCategory(chroma.LiteralNumber):
		return Constant
	}
	return Plain
}
