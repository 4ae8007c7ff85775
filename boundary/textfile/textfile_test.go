package textfile_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"agentgate/boundary/textfile"
)

func wide(text string, order binary.AppendByteOrder) (data []byte) {
	for _, unit := range utf16.Encode([]rune(text)) {
		data = order.AppendUint16(data, unit)
	}
	return data
}

func TestEveryWayOfSavingReadsAlike(t *testing.T) {
	const text = "a: café\nb: 🙂\n"
	windows := strings.ReplaceAll(text, "\n", "\r\n")
	for name, data := range map[string][]byte{
		"clean":            []byte(text),
		"CRLF":             []byte(windows),
		"CR":               []byte(strings.ReplaceAll(text, "\n", "\r")),
		"BOM":              []byte("\ufeff" + windows),
		"UTF-16LE":         wide("\ufeff"+windows, binary.LittleEndian),
		"UTF-16BE":         wide("\ufeff"+windows, binary.BigEndian),
		"UTF-16LE, no BOM": wide(text, binary.LittleEndian),
		"UTF-16BE, no BOM": wide(text, binary.BigEndian),
	} {
		if got, err := textfile.Decode(data); err != nil || string(got) != text {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestWhatIsNotTextIsPlaced(t *testing.T) {
	for data, want := range map[string][2]int{
		"ok\r\né caf\xe9\n":                   {2, 6},
		"ok\n\n\x00":                          {3, 1},
		"\xff\xfea\x00\n\x00b":                {2, 1},
		"\xff\xfea\x00\x3d\xd8a\x00":          {1, 2},
		"\xff\xfe\x00\x00a\x00\x00\x00":       {1, 1},
		"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR": {1, 1},
	} {
		_, err := textfile.Decode([]byte(data))
		if e, ok := errors.AsType[*textfile.Error](err); !ok || [2]int{e.Line, e.Column} != want {
			t.Errorf("%q: got %#v, want an error at %v", data, err, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte("\xff\xfea\x00\r\x00\n\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		text, err := textfile.Decode(data)
		if err != nil {
			return
		}
		again, err := textfile.Decode(text)
		if !utf8.Valid(text) || bytes.ContainsAny(text, "\r\x00") || err != nil || !bytes.Equal(again, text) {
			t.Fatalf("%q gave %q, then %q, %v", data, text, again, err)
		}
	})
}
