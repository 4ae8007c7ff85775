package credential

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"math"

	"agentgate/boundary/redact"
)

// frames masks what a WebSocket server sends, a frame at a time. So nothing is
// held back past a frame's end, after which the server may wait for an answer.
type frames struct {
	from    *bufio.Reader
	secrets redact.Exact
	// frame is nil between two frames.
	frame *redact.Sieve
	size  int64
}

func (f *frames) Read(p []byte) (int, error) {
	for {
		if f.frame == nil {
			if _, err := f.from.Peek(1); err != nil {
				return 0, err
			}
			f.size = frameSize(f.from)
			f.frame = f.secrets.Reader(io.LimitReader(f.from, f.size))
		}
		n, err := f.frame.Read(p[:min(int64(len(p)), f.size)])
		if !errors.Is(err, io.EOF) {
			return n, err
		}
		f.frame = nil
	}
}

// frameSize returns the length of the next frame with its header. What is not a
// server's frame has no end, so that all the rest is masked as one stream.
func frameSize(from *bufio.Reader) int64 {
	const endless, reserved, scrambled = math.MaxInt64, 0x70, 0x80
	head, err := from.Peek(2)
	if err != nil || head[0]&reserved != 0 || head[1]&scrambled != 0 {
		return endless
	}
	switch head[1] {
	case 126:
		if head, err = from.Peek(4); err == nil {
			return 4 + int64(binary.BigEndian.Uint16(head[2:]))
		}
	case 127:
		if head, err = from.Peek(10); err == nil {
			return 10 + int64(min(binary.BigEndian.Uint64(head[2:]), endless-10))
		}
	default:
		return 2 + int64(head[1])
	}
	return endless
}
