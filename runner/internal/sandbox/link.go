package sandbox

import (
	"encoding/binary"
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
)

// A link is a container's standard input and output as one stream. The engine
// sends output in frames: a stream's number, three zeros and a length.
type link struct {
	net.Conn
	frames io.Reader
	// left is what remains of the current frame of standard output.
	left    int
	traffic atomic.Int64

	mu     sync.Mutex
	stderr []byte
}

func (l *link) Write(p []byte) (int, error) {
	l.traffic.Add(int64(len(p)))
	return l.Conn.Write(p)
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
		} else if _, err := io.CopyN(stderrOf{l}, l.frames, int64(size)); err != nil {
			return 0, err
		}
	}
	n, err := l.frames.Read(p[:min(len(p), l.left)])
	l.left -= n
	l.traffic.Add(int64(n))
	return n, err
}

// stderrOf keeps the start of a guest's standard error, which names a crash.
type stderrOf struct{ *link }

func (s stderrOf) Write(p []byte) (int, error) {
	const most = 300
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stderr = append(s.stderr, p[:min(len(p), most-len(s.stderr))]...)
	return len(p), nil
}

func (l *link) lastWords() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	line, _, _ := strings.Cut(string(l.stderr), "\n")
	return line
}
