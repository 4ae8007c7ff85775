package yamltree

import (
	"sort"
	"strings"
	"unicode/utf8"
)

// locate places a syntax error and names its likely cause. The library gives
// no column, and for a line often that of the enclosing block. So the fault is
// taken to be at the end of the shortest start of the text that fails alike.
func locate(text string, fault error) *Error {
	end := sort.Search(len(text), func(n int) bool {
		for n++; n < len(text) && !utf8.RuneStart(text[n]); {
			n++
		}
		_, err := parse(text[:n])
		return err != nil && err.Error() == fault.Error()
	})
	cause := strings.TrimPrefix(fault.Error(), "yaml: ")
	if strings.HasPrefix(cause, "line ") {
		_, cause, _ = strings.Cut(cause, ": ")
	}
	if strings.Contains(cause, "max depth") {
		return tooDeep(positionAt(text, end))
	}
	e := &Error{positionAt(text, end), "this is not valid YAML: " + cause, "line up the keys of one level, close each bracket and quote, and " + quoteHint}

	// The parser may notice a line or two after the slip.
	lines := strings.Split(text, "\n")
	for n := e.Line; n > max(e.Line-3, 0); n-- {
		line, _, _ := strings.Cut(lines[n-1], "#")
		blame := func(at int, message, hint string) *Error {
			return &Error{Position{n, utf8.RuneCountInString(line[:at]) + 1}, "this is not valid YAML: " + message, hint}
		}
		indent := line[:len(line)-len(strings.TrimLeft(line, " \t"))]
		switch {
		case strings.Contains(indent, "\t"):
			return blame(strings.IndexByte(line, '\t'), "a tab indents this line", "indent with spaces")
		case strings.Contains(line, "\u00a0"):
			return blame(strings.Index(line, "\u00a0"), "this is a no-break space, as pasted from a web page", "replace each with a plain space")
		case strings.HasPrefix(line[len(indent):], "```"):
			return blame(len(indent), "this line is a Markdown fence", "remove the lines of backticks")
		case strings.Contains(cause, "anchor"), strings.Contains(cause, "alphabetic") && strings.Contains(line, "*"):
			e.Message, e.Hint = "a value that starts with * is read as a YAML alias, and there is no such anchor", quoteHint
			return e
		}
	}
	return e
}

func positionAt(text string, offset int) Position {
	before := text[:offset]
	return Position{strings.Count(before, "\n") + 1, utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]) + 1}
}
