package redact

import (
	"bytes"
	"io"
	"slices"
)

// Exact masks given values and nothing else, with as many bytes as they have.
// What holds none of them passes unchanged. The zero value knows none.
type Exact struct {
	forms  [][]byte
	starts *pairs
}

// With returns e with more secrets.
func (e Exact) With(secrets ...string) Exact {
	more := slices.Clone(e.forms)
	for _, secret := range secrets {
		more = append(more, forms(secret)...)
	}
	return exactly(more)
}

// Join returns what masks the secrets of both.
func (e Exact) Join(other Exact) Exact {
	if e.IsZero() {
		return other
	}
	return exactly(slices.Concat(e.forms, other.forms))
}

func exactly(more [][]byte) Exact {
	slices.SortFunc(more, bytes.Compare)
	starts := new(pairs)
	for _, form := range more {
		starts.add(form[0], form[1])
	}
	return Exact{slices.CompactFunc(more, bytes.Equal), starts}
}

// IsZero reports whether there is nothing to mask.
func (e Exact) IsZero() bool { return len(e.forms) == 0 }

// String returns text with the secrets masked.
func (e Exact) String(text string) string {
	masked := []byte(text)
	e.cover(masked, []byte(text))
	return string(masked)
}

// cover masks in dst the places at which src has a secret, and reports whether
// there are any. Secrets may overlap, so the two must not be the same bytes.
func (e Exact) cover(dst, src []byte) bool {
	if e.IsZero() {
		return false
	}
	start, end := 0, 0 // of the last stretch that was masked
	for at := 0; at+1 < len(src); at++ {
		if !e.starts.has(src[at], src[at+1]) {
			continue
		}
		for _, form := range e.forms {
			if form[0] != src[at] || !bytes.HasPrefix(src[at:], form) {
				continue
			}
			if at >= end {
				start = at
			}
			for end = max(end, at); end < at+len(form); end++ {
				dst[end] = '*'
			}
			if end-start >= len(Mask) {
				copy(dst[start:], Mask)
			}
		}
	}
	return end > 0
}

// open returns how many of text's last bytes could be the start of a secret.
func (e Exact) open(text []byte) (held int) {
	for _, form := range e.forms {
		for i := max(0, len(text)-len(form)+1); i < len(text)-held; i++ {
			if text[i] == form[0] && bytes.HasPrefix(form, text[i:]) {
				held = len(text) - i
			}
		}
	}
	return held
}

// A Sieve is a stream with its secrets masked. It holds back only bytes that
// could be the start of one.
type Sieve struct {
	exact Exact
	from  io.Reader
	// read and masked are the same stretch of the stream, of which
	// masked[next:ready] can be passed on.
	read, masked []byte
	next, ready  int
	found        bool
	err          error
}

// Reader returns r with the secrets masked.
func (e Exact) Reader(r io.Reader) *Sieve { return &Sieve{exact: e, from: r} }

// Found reports whether a secret has been met.
func (s *Sieve) Found() bool { return s.found }

// Holding reports whether bytes have been read from the stream and not passed on.
func (s *Sieve) Holding() bool { return s.next < len(s.read) }

func (s *Sieve) Read(p []byte) (int, error) {
	for s.next == s.ready {
		if s.err != nil {
			return 0, s.err
		}
		s.fill(len(p))
	}
	n := copy(p, s.masked[s.next:s.ready])
	s.next += n
	return n, nil
}

func (s *Sieve) fill(want int) {
	held := copy(s.read, s.read[s.ready:])
	copy(s.masked, s.masked[s.ready:])
	want = max(want, 512)
	s.read = slices.Grow(s.read[:held], want)
	n, err := s.from.Read(s.read[held : held+want])
	s.read = s.read[:held+n]
	s.masked = append(s.masked[:held], s.read[held:]...)
	s.found = s.exact.cover(s.masked, s.read) || s.found
	s.next, s.ready, s.err = 0, len(s.read), err
	// A stream that breaks off may have been in the middle of a secret.
	if err != io.EOF {
		s.ready -= s.exact.open(s.read)
	}
}
