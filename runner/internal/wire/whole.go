package wire

import (
	"encoding/binary"
	"io"
)

// WholeFrames returns a multiplexer's stream, on which a short frame's header and
// body go in one write. Each write wakes every process between guest and supervisor.
func WholeFrames(stream io.ReadWriteCloser) io.ReadWriteCloser {
	return &wholeFrames{ReadWriteCloser: stream}
}

// wholeFrames goes by yamux's format: twelve bytes with the type second and the
// length last, and then a body if the type is 0. Only one goroutine writes.
type wholeFrames struct {
	io.ReadWriteCloser
	held []byte
	// left is what remains of a body.
	left int
}

func (w *wholeFrames) Write(p []byte) (int, error) {
	const header, short = 12, 32 << 10
	if w.left > 0 {
		w.left = max(0, w.left-len(p))
	} else if len(p) == header && p[1] == 0 {
		if w.left = int(binary.BigEndian.Uint32(p[8:])); w.left > 0 && w.left <= short {
			w.held = append(w.held, p...)
			return len(p), nil
		}
	}
	if len(w.held) == 0 {
		return w.ReadWriteCloser.Write(p)
	}
	frame := append(w.held, p...)
	w.held = frame[:0]
	n, err := w.ReadWriteCloser.Write(frame)
	return max(0, n-header), err
}
