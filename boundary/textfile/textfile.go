// Package textfile reads text as editors save it, so that a parser need know
// only UTF-8 with line feeds.
package textfile

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"unicode/utf16"
	"unicode/utf8"
)

// An Error says where a file stops being text.
type Error struct {
	// Line and Column count from 1.
	Line, Column int
	Message      string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Message) }

// Decode returns data as UTF-8, with no byte order mark and with every line
// ended by a line feed alone. It takes UTF-8, and UTF-16 of either byte order
// that starts with a mark or an ASCII character. Anything else is an [*Error]:
// a guess at a legacy encoding could change a name without a word.
func Decode(data []byte) ([]byte, error) {
	if order := utf16Order(data); order != nil {
		var ok bool
		if data, ok = fromUTF16(data, order); !ok {
			return nil, errorAfter(clean(data), "the UTF-16 text is cut short or damaged")
		}
	}
	data = clean(data)
	for i := 0; i < len(data); {
		r, size := utf8.DecodeRune(data[i:])
		switch {
		case r == 0:
			return nil, errorAfter(data[:i], "a NUL byte shows that this is not a text file")
		case r == utf8.RuneError && size == 1:
			return nil, errorAfter(data[:i], fmt.Sprintf("the byte 0x%02x is not UTF-8", data[i]))
		}
		i += size
	}
	return data, nil
}

func clean(data []byte) []byte {
	data = bytes.TrimLeft(data, "\ufeff")
	data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	return bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
}

func utf16Order(data []byte) binary.ByteOrder {
	switch {
	case len(data) < 2:
		return nil
	case data[0] == 0xff && data[1] == 0xfe, data[0] != 0 && data[1] == 0:
		return binary.LittleEndian
	case data[0] == 0xfe && data[1] == 0xff, data[0] == 0 && data[1] != 0:
		return binary.BigEndian
	}
	return nil
}

// fromUTF16 returns the text up to the first fault, and whether there was none.
func fromUTF16(data []byte, order binary.ByteOrder) ([]byte, bool) {
	text := make([]byte, 0, len(data)/2)
	for len(data) >= 2 {
		r := rune(order.Uint16(data))
		data = data[2:]
		if utf16.IsSurrogate(r) {
			if len(data) < 2 {
				return text, false
			}
			if r = utf16.DecodeRune(r, rune(order.Uint16(data))); r == utf8.RuneError {
				return text, false
			}
			data = data[2:]
		}
		text = utf8.AppendRune(text, r)
	}
	return text, len(data) == 0
}

func errorAfter(before []byte, message string) *Error {
	line := before[bytes.LastIndexByte(before, '\n')+1:]
	return &Error{Line: bytes.Count(before, []byte("\n")) + 1, Column: utf8.RuneCount(line) + 1, Message: message}
}
