package docker

import (
	"encoding/binary"
	"errors"
	"io"
	"net"

	"agentgate/runner/internal/sandbox"
)

// A link is a container's standard input and output as one stream. The engine
// sends output in frames: a stream's number, three zeros and a length.
type link struct {
	net.Conn
	frames io.Reader
	// left is what remains of the current frame of standard output.
	left   int
	stderr sandbox.LastWords
	// cuts is the line's count when the link was made.
	cuts int64
}

// lastWords is nil unless the program has said something on its standard error.
func (l *link) lastWords() error {
	if words := l.stderr.String(); words != "" {
		return errors.New(words)
	}
	return nil
}

func (l *link) Read(p []byte) (int, error) {
	const stdout = 1
	for l.left == 0 {
		var head [8]byte
		if _, err := io.ReadFull(l.frames, head[:]); err != nil {
			return 0, err
		}
		size := binary.BigEndian.Uint32(head[4:])
		if head[0] == stdout {
			l.left = int(size)
		} else if _, err := io.CopyN(&l.stderr, l.frames, int64(size)); err != nil {
			return 0, err
		}
	}
	n, err := l.frames.Read(p[:min(len(p), l.left)])
	l.left -= n
	return n, err
}
