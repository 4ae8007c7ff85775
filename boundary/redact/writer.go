package redact

import (
	"bytes"
	"io"

	"agentgate/boundary/internal/token"
)

// Writer returns a writer that passes a stream on to w with its secrets masked,
// however it is split into writes. It holds back only bytes that could be the
// start of a secret. Close passes those on, and leaves w open.
func (m *Masker) Writer(w io.Writer) io.WriteCloser { return &writer{masker: m, to: w} }

type writer struct {
	masker *Masker
	to     io.Writer
	// text is a little of what was passed on, and then what is held, from next.
	text []byte
	next int
	// masked is where the secrets found so far end. They may overlap.
	masked int
	// bodies follows each token that has not ended, by its alphabet, so that one
	// of any length need not be held.
	bodies [token.Alphabets]struct {
		open bool
		from int
	}
	out []byte
}

func (w *writer) Write(p []byte) (int, error) {
	w.text = append(w.text, p...)
	if err := w.pass(false); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (w *writer) Close() error { return w.pass(true) }

func (w *writer) pass(final bool) error {
	out := w.scan(final)
	drop := max(0, w.next-token.Context)
	w.text = w.text[:copy(w.text, w.text[drop:])]
	w.next, w.masked = w.next-drop, max(0, w.masked-drop)
	for a := range w.bodies {
		w.bodies[a].from = max(0, w.bodies[a].from-drop)
	}
	if len(out) == 0 {
		return nil
	}
	_, err := w.to.Write(out)
	return err
}

// scan returns the masked form of as much text as can be decided.
func (w *writer) scan(final bool) []byte {
	w.out = w.out[:0]
	known := w.masker.known()
	for ; w.next < len(w.text); w.next++ {
		if w.idle() {
			plain := known.skip(w.text, w.next)
			w.out, w.next = append(w.out, w.text[w.next:plain]...), plain
		}
		i, b := w.next, w.text[w.next]
		length, shape, undecided := w.secretAt(known, i)
		if undecided && !final {
			break
		}
		for a := range token.Alphabets {
			if body := &w.bodies[a]; body.open && i >= body.from {
				if body.open = a.Has(b); body.open {
					w.masked = max(w.masked, i+1)
				}
			}
		}
		if shape != nil {
			body := &w.bodies[shape.Body]
			body.open, body.from = true, i+len(shape.Prefix)
		}
		switch {
		case i < w.masked:
		case length > 0:
			w.out = append(w.out, Mask...)
		default:
			w.out = append(w.out, b)
		}
		w.masked = max(w.masked, i+length)
	}
	return w.out
}

// idle reports whether only the start of a secret could change the next bytes.
func (w *writer) idle() bool {
	for a := range w.bodies {
		if w.bodies[a].open {
			return false
		}
	}
	return w.next >= w.masked && len(w.masker.personal) == 0
}

// secretAt returns the length of the longest secret that is known to start at
// i, and the shape of a token that starts there and may go on.
func (w *writer) secretAt(known *table, i int) (length int, shape *token.Shape, undecided bool) {
	length, undecided = token.PasswordAt(w.text, i)
	shape, open := token.At(w.text, i)
	if shape != nil {
		length = max(length, len(shape.Prefix)+shape.Least)
	}
	rest := w.text[i:]
	for _, secret := range known.byFirst[rest[0]] {
		if bytes.HasPrefix(rest, secret.form) {
			length = max(length, len(secret.form))
		} else if bytes.HasPrefix(secret.form, rest) {
			open = true
		}
	}
	for _, kind := range w.masker.personal {
		n, more := kind.at(w.text, i)
		length, open = max(length, n), open || more
	}
	return length, shape, undecided || open
}
