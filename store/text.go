package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Text is a string of any bytes, such as a file name or a task's words, which
// is not safe to print as it is.
//
// It survives JSON exactly: a byte that is not UTF-8 is written as one of the
// lone surrogates \udc80 to \udcff. Control and format characters are written
// as escapes, so the JSON is safe on a terminal.
type Text string

const surrogateBase = 0xdc00

// MarshalJSON implements [json.Marshaler].
func (t Text) MarshalJSON() ([]byte, error) { return t.appendJSON(make([]byte, 0, len(t)+2)), nil }

func (t Text) appendJSON(out []byte) []byte {
	out = append(out, '"')
	for rest := string(t); rest != ""; {
		r, size := utf8.DecodeRuneInString(rest)
		switch {
		case r == utf8.RuneError && size == 1:
			out = fmt.Appendf(out, `\u%04x`, surrogateBase+int(rest[0]))
		case r == '"' || r == '\\':
			out = append(out, '\\', rest[0])
		case r == '\n':
			out = append(out, `\n`...)
		case (r < ' ' || r > '~') && escaped(r):
			for _, unit := range utf16.AppendRune(nil, r) {
				out = fmt.Appendf(out, `\u%04x`, unit)
			}
		default:
			out = append(out, rest[:size]...)
		}
		rest = rest[size:]
	}
	return append(out, '"')
}

// escaped reports whether r is a control, format or separator character. The
// ranges are Unicode 15's, spelt out because a request's digest covers the
// escapes, and must not change with Go's tables.
func escaped(r rune) bool {
	for _, span := range [...][2]rune{
		{0, 0x1f}, {0x7f, 0x9f}, {0xad, 0xad}, {0x600, 0x605}, {0x61c, 0x61c}, {0x6dd, 0x6dd}, {0x70f, 0x70f},
		{0x890, 0x891}, {0x8e2, 0x8e2}, {0x180e, 0x180e}, {0x200b, 0x200f}, {0x2028, 0x202e}, {0x2060, 0x2064},
		{0x2066, 0x206f}, {0xfeff, 0xfeff}, {0xfff9, 0xfffb}, {0x110bd, 0x110bd}, {0x110cd, 0x110cd},
		{0x13430, 0x1343f}, {0x1bca0, 0x1bca3}, {0x1d173, 0x1d17a}, {0xe0001, 0xe0001}, {0xe0020, 0xe007f},
	} {
		if r <= span[1] {
			return r >= span[0]
		}
	}
	return false
}

// UnmarshalJSON implements [json.Unmarshaler].
func (t *Text) UnmarshalJSON(data []byte) error {
	if len(data) < 2 || data[0] != '"' {
		return errors.New("text is not a JSON string")
	}
	var out strings.Builder
	for rest := string(data[1 : len(data)-1]); rest != ""; {
		plain, escape, found := strings.Cut(rest, `\`)
		out.WriteString(plain)
		if !found {
			break
		}
		var err error
		if rest, err = unescape(&out, escape); err != nil {
			return err
		}
	}
	*t = Text(out.String())
	return nil
}

// unescape decodes the escape that follows a backslash, and returns what
// follows it.
func unescape(out *strings.Builder, s string) (rest string, err error) {
	const names, values = `"\/bfnrt`, "\"\\/\b\f\n\r\t"
	if s != "" && strings.IndexByte(names, s[0]) >= 0 {
		out.WriteByte(values[strings.IndexByte(names, s[0])])
		return s[1:], nil
	}
	r, rest, ok := cutUnit(s)
	if !ok {
		return "", errors.New("text has a malformed escape")
	}
	if low, after, ok := cutUnit(strings.TrimPrefix(rest, `\`)); ok && rest[0] == '\\' {
		if pair := utf16.DecodeRune(r, low); pair != utf8.RuneError {
			r, rest = pair, after
		}
	}
	if b := r - surrogateBase; b >= 0x80 && b <= 0xff {
		out.WriteByte(byte(b))
	} else {
		out.WriteRune(r)
	}
	return rest, nil
}

// cutUnit takes "u" and four hexadecimal digits from the front of s.
func cutUnit(s string) (unit rune, rest string, ok bool) {
	if len(s) < 5 || s[0] != 'u' {
		return 0, s, false
	}
	n, err := strconv.ParseUint(s[1:5], 16, 16)
	return rune(n), s[5:], err == nil
}

// Words are a command's arguments or an environment. Each is a [Text] in JSON.
type Words []string

// MarshalJSON implements [json.Marshaler].
func (w Words) MarshalJSON() ([]byte, error) {
	out := append(make([]byte, 0, 64), '[')
	for i, word := range w {
		if i > 0 {
			out = append(out, ',')
		}
		out = Text(word).appendJSON(out)
	}
	return append(out, ']'), nil
}

// UnmarshalJSON implements [json.Unmarshaler].
func (w *Words) UnmarshalJSON(data []byte) error {
	var texts []Text
	if err := json.Unmarshal(data, &texts); err != nil {
		return err
	}
	*w = nil
	for _, text := range texts {
		*w = append(*w, string(text))
	}
	return nil
}

// String joins the words as one would type them in a shell, so that where each
// begins and ends is plain. The result is still not safe to print as it is.
func (w Words) String() string {
	quoted := make([]string, len(w))
	for i, word := range w {
		quoted[i] = word
		if word == "" || strings.ContainsFunc(word, needsQuotes) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// Cut returns the words that fit in so many bytes and, in place of the rest, one
// that says they were cut.
func (w Words) Cut(bytes int) Words {
	for i, word := range w {
		if len(word) > bytes {
			return append(w[:i:i], word[:max(bytes, 0)]+"[the rest was cut]")
		}
		bytes -= len(word) + 1
	}
	return w
}

func needsQuotes(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-+=.,:/@%", r)
}
