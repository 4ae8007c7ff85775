package usage

import "bytes"

const (
	// longestText bounds a key or a model's name, and longestFigures a usage object.
	longestText    = 128
	longestFigures = 16 << 10
)

// A scanner picks the usage and the model's name out of JSON that comes in
// pieces. It takes them only from the top of a document, or from its message or
// response, so nothing that a model writes can pass for them.
type scanner struct {
	counter *counter
	// depth counts objects, and not arrays.
	depth           int
	quoted, escaped bool
	// text is the start of the last string.
	text []byte
	// wrapped is set while the top's member is a message or a response.
	wrapped bool
	// next is what the coming value is.
	next member
	// object is the usage so far, which began at the depth within. That is zero outside one.
	object []byte
	within int
}

type member int

const (
	other member = iota
	usageMember
	modelMember
)

// reset forgets a document that was cut short.
func (s *scanner) reset() { *s = scanner{counter: s.counter, text: s.text[:0]} }

func (s *scanner) feed(p []byte) {
	for len(p) > 0 {
		n := 1
		if s.quoted && !s.escaped {
			if n = bytes.IndexAny(p, `"\`); n < 0 {
				n = len(p)
			}
			n = max(n, 1)
		}
		if s.within > 0 {
			s.object = appendUpTo(s.object, p[:n], longestFigures)
		}
		if s.quoted {
			s.inString(p[:n])
		} else {
			s.outside(p[0])
		}
		p = p[n:]
	}
}

func appendUpTo(to, p []byte, most int) []byte { return append(to, p[:min(len(p), most-len(to))]...) }

func (s *scanner) inString(p []byte) {
	switch {
	case !s.escaped && p[0] == '\\':
		s.escaped = true
	case !s.escaped && p[0] == '"':
		if s.quoted = false; s.next == modelMember {
			s.counter.model = string(s.text)
		}
	default:
		s.escaped, s.text = false, appendUpTo(s.text, p, longestText)
	}
}

func (s *scanner) outside(b byte) {
	switch b {
	case '"':
		s.quoted, s.text = true, s.text[:0]
	case ':':
		s.key()
	case '{':
		if s.depth++; s.next == usageMember {
			s.within, s.object = s.depth, append(s.object[:0], b)
		}
		s.next = other
	case '}':
		if s.within > 0 && s.within == s.depth {
			s.within = 0
			s.counter.take(s.object)
		}
		s.depth, s.next = max(s.depth-1, 0), other
	case ',', '[':
		s.next = other
	}
}

func (s *scanner) key() {
	if s.depth == 1 {
		s.wrapped = string(s.text) == "message" || string(s.text) == "response"
	}
	if s.next = other; s.depth == 1 || s.depth == 2 && s.wrapped {
		switch string(s.text) {
		case "usage", "usageMetadata":
			s.next = usageMember
		case "model", "modelVersion":
			s.next = modelMember
		}
	}
}
