package store

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
)

// exportLines reads an export one line ahead. Each line is a word, and perhaps
// a space and a value.
type exportLines struct {
	from   *bufio.Reader
	number int
	word   string
	value  []byte
	// err is io.EOF after the last line.
	err error
}

func (l *exportLines) advance() {
	const longest = maxPayload + 16
	var line []byte
	for l.err = bufio.ErrBufferFull; errors.Is(l.err, bufio.ErrBufferFull); {
		var piece []byte
		piece, l.err = l.from.ReadSlice('\n')
		// Only a payload may be long, so that junk is refused at once.
		if line = append(line, piece...); len(line) > longest || len(line) > 2*dataLine && !bytes.HasPrefix(line, []byte("payload ")) {
			l.err = &DamageError{Cause: fmt.Sprintf("line %d is too long", l.number+1)}
		}
	}
	if l.err == io.EOF && len(line) > 0 { //nolint:errorlint // a reader's end is never wrapped
		l.err = io.ErrUnexpectedEOF
	}
	l.number++
	if l.word, l.value = "", nil; l.err == nil {
		word, value, _ := bytes.Cut(bytes.TrimSuffix(line[:len(line)-1], []byte("\r")), []byte(" "))
		l.word, l.value = string(word), value
	}
}

// take returns the value of a line that must come next, and blames seq if it does not.
func (l *exportLines) take(word string, seq uint64) ([]byte, error) {
	if l.word != word {
		return nil, l.unexpected(seq)
	}
	value := l.value
	l.advance()
	return value, nil
}

func (l *exportLines) unexpected(seq uint64) error {
	if _, ofSystem := errors.AsType[*fs.PathError](l.err); ofSystem {
		return l.err
	}
	damage, known := errors.AsType[*DamageError](l.err)
	switch {
	case known:
		return &DamageError{seq, damage.Cause}
	case l.err == nil:
		return &DamageError{seq, fmt.Sprintf("line %d is malformed or out of place", l.number)}
	case errors.Is(l.err, io.EOF) || errors.Is(l.err, io.ErrUnexpectedEOF):
		return &DamageError{seq, "the file is cut short"}
	}
	return &DamageError{seq, "the file's encryption is broken there"}
}

// A dataReader reads the data lines that come next.
type dataReader struct {
	lines *exportLines
	rest  []byte
}

func (d *dataReader) Read(p []byte) (n int, err error) {
	for len(d.rest) == 0 {
		if d.lines.word != "data" {
			return 0, io.EOF
		}
		if d.rest, err = base64.StdEncoding.Strict().AppendDecode(nil, d.lines.value); err != nil {
			d.rest = nil
			return 0, io.EOF // the digest will not match
		}
		d.lines.advance()
	}
	n = copy(p, d.rest)
	d.rest = d.rest[n:]
	return n, nil
}
