package usage

import (
	"bytes"
	"encoding/binary"
)

// events gives a scanner the data of server-sent events, or all of a reply that
// begins as JSON does. Servers are loose with their content types.
type events struct {
	scanner *scanner
	// known is set once the first byte has told whether the reply is JSON.
	known, isJSON bool
	// head is the start of the line, up to the length of dataField.
	head []byte
	// afterReturn is set if a line feed would end no further line.
	afterReturn bool
}

const dataField = "data:"

func (e *events) feed(p []byte) {
	if !e.known {
		if p = bytes.TrimLeft(p, " \t\r\n"); len(p) == 0 {
			return
		}
		e.known, e.isJSON = true, p[0] == '{' || p[0] == '['
	}
	if e.isJSON {
		e.scanner.feed(p)
		return
	}
	for len(p) > 0 {
		end := bytes.IndexAny(p, "\r\n")
		if end < 0 {
			e.text(p)
			return
		}
		if e.text(p[:end]); len(e.head) == 0 && (p[end] == '\r' || !e.afterReturn) {
			e.scanner.reset()
		}
		e.head, e.afterReturn, p = e.head[:0], p[end] == '\r', p[end+1:]
	}
}

func (e *events) text(p []byte) {
	had := len(e.head)
	if e.head = appendUpTo(e.head, p, len(dataField)); string(e.head) == dataField {
		e.scanner.feed(p[len(dataField)-had:])
	}
}

// frames gives a scanner the messages of a WebSocket's server. Each that has
// figures ends a reply.
type frames struct {
	scanner *scanner
	// header is the frame's so far, and left what remains of its payload.
	header []byte
	left   uint64
}

func (f *frames) feed(p []byte) {
	const final, control = 0x80, 0x08
	for len(p) > 0 {
		if !f.headed() {
			if f.header, p = append(f.header, p[0]), p[1:]; !f.headed() {
				continue
			}
			f.left = f.length()
		}
		n, data := min(f.left, uint64(len(p))), f.header[0]&control == 0
		if data {
			f.scanner.feed(p[:n])
		}
		if p, f.left = p[n:], f.left-n; f.left > 0 {
			return
		}
		if data && f.header[0]&final != 0 {
			f.scanner.reset()
			f.scanner.counter.end()
		}
		f.header = f.header[:0]
	}
}

// headed reports whether the header is whole. A server's has no mask.
func (f *frames) headed() bool {
	if len(f.header) < 2 {
		return false
	}
	switch f.header[1] & 0x7f {
	case 126:
		return len(f.header) == 4
	case 127:
		return len(f.header) == 10
	}
	return true
}

func (f *frames) length() uint64 {
	switch len(f.header) {
	case 4:
		return uint64(binary.BigEndian.Uint16(f.header[2:]))
	case 10:
		return binary.BigEndian.Uint64(f.header[2:])
	}
	return uint64(f.header[1] & 0x7f)
}
