package safe

import (
	"strings"
	"unicode"

	"agentgate/store"
)

// Path returns a file's name so that no other name looks the same. A name with
// spaces, quotes, backslashes or escapes is put in double quotes.
func Path(s string) string {
	if s != "" && !needsEscapes(s) && !strings.ContainsAny(s, ` "\`) {
		return s
	}
	return `"` + escapeWithin(s, `"`) + `"`
}

// Command returns arguments on one line as one would type them in bash, so that
// where each begins and ends is plain and an escape cannot be mistaken for a
// backslash and a letter.
func Command(args []string) string {
	quoted := make([]string, len(args))
	for i, arg := range args {
		if needsEscapes(arg) {
			quoted[i] = "$'" + escapeWithin(arg, "'") + "'"
		} else {
			quoted[i] = Line(store.Words{arg}.String())
		}
	}
	return strings.Join(quoted, " ")
}

func needsEscapes(s string) bool { return Line(s) != s || strings.ContainsFunc(s, oddSpace) }

// oddSpace reports whether r looks like a space and is not one.
func oddSpace(r rune) bool { return r > unicode.MaxASCII && unicode.Is(unicode.Zs, r) }

func escapeWithin(s, quote string) string {
	var out strings.Builder
	for _, r := range Line(strings.NewReplacer(`\`, `\\`, quote, `\`+quote).Replace(s)) {
		if oddSpace(r) {
			out.WriteString(escape(string(r)))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
