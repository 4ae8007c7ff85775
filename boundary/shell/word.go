package shell

import (
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// word removes a word's quotes, if nothing in it is expanded.
func (w walker) word(word *syntax.Word) Word {
	// bare is the text outside quotes and escapes, where patterns count.
	var text, bare strings.Builder
	for _, part := range word.Parts {
		switch part := part.(type) {
		case *syntax.Lit:
			for i := 0; i < len(part.Value); i++ {
				if part.Value[i] == '\\' && i+1 < len(part.Value) {
					i++
				} else {
					bare.WriteByte(part.Value[i])
				}
				text.WriteByte(part.Value[i])
			}
		case *syntax.SglQuoted:
			value, ok := part.Value, true
			if part.Dollar {
				value, ok = unescapeC(value)
			}
			if !ok {
				return w.dynamic(word)
			}
			text.WriteString(value)
		case *syntax.DblQuoted:
			value, ok := literal(part.Parts, "$`\"\\")
			if !ok {
				return w.dynamic(word)
			}
			text.WriteString(value)
		default:
			return w.dynamic(word)
		}
	}
	if expands(bare.String()) {
		return w.dynamic(word)
	}
	return Word{Text: text.String()}
}

// expands reports whether unquoted text is a file pattern or a brace list.
func expands(bare string) bool {
	_, class, _ := strings.Cut(bare, "[")
	_, list, _ := strings.Cut(bare, "{")
	return strings.ContainsAny(bare, "*?") || strings.Contains(class, "]") ||
		strings.Contains(list, "}") && (strings.Contains(list, ",") || strings.Contains(list, ".."))
}

// dynamic returns a node's text as it was written.
func (w walker) dynamic(node syntax.Node) Word {
	end := min(int(node.End().Offset()), len(w.source))
	return Word{Text: w.source[min(int(node.Pos().Offset()), end):end], Dynamic: true}
}

func (w walker) hereDocument(r *syntax.Redirect) Word {
	if r.Hdoc == nil {
		return Word{}
	}
	escapes := "$`\\"
	if delimiter := r.Word.Lit(); delimiter == "" || strings.Contains(delimiter, `\`) {
		escapes = "" // a quoted delimiter turns them off
	}
	if text, ok := literal(r.Hdoc.Parts, escapes); ok {
		return Word{Text: text}
	}
	return w.dynamic(r.Hdoc)
}

// literal joins parts that hold no expansion, dropping the backslash before
// any of escapes.
func literal(parts []syntax.WordPart, escapes string) (string, bool) {
	var text strings.Builder
	for _, part := range parts {
		lit, ok := part.(*syntax.Lit)
		if !ok {
			return "", false
		}
		for i := 0; i < len(lit.Value); i++ {
			if lit.Value[i] == '\\' && i+1 < len(lit.Value) && strings.IndexByte(escapes, lit.Value[i+1]) >= 0 {
				i++
			}
			text.WriteByte(lit.Value[i])
		}
	}
	return text.String(), true
}

// unescapeC decodes the inside of $'…'. It knows the escapes that bash and Go
// read alike, and gives up on the rest.
func unescapeC(quoted string) (string, bool) {
	var text []byte
	for quoted != "" {
		if quoted[0] != '\\' {
			text, quoted = append(text, quoted[0]), quoted[1:]
			continue
		}
		r, wide, rest, err := strconv.UnquoteChar(quoted, '\'')
		if err != nil || r == 0 {
			return "", false
		}
		if quoted = rest; wide {
			text = append(text, string(r)...)
		} else {
			text = append(text, byte(r))
		}
	}
	return string(text), true
}
