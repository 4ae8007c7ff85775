package feed

import (
	"bytes"
	"io"
	"time"

	"agentgate/boundary/redact"
	"agentgate/store"
)

// A masked stream is one whose secrets are taken out before it is recorded.
type masked struct {
	stream store.Stream
	in     io.WriteCloser
	out    bytes.Buffer
}

// Mask has the recorder mask each stream. Call it before the first Add.
func (r *Recorder) Mask(m *redact.Masker) {
	for _, stream := range []store.Stream{store.Stdin, store.Stdout, store.Stderr} {
		s := &masked{stream: stream}
		s.in = m.Writer(&s.out)
		r.streams = append(r.streams, s)
	}
}

// mask returns as much of a chunk's stream as is known to hold no secret. It is
// good until the next call.
func (r *Recorder) mask(chunk store.Chunk) []byte {
	for _, s := range r.streams {
		if s.stream == chunk.Stream {
			s.out.Reset()
			_, _ = s.in.Write(chunk.Data) // a buffer takes all
			return s.out.Bytes()
		}
	}
	return chunk.Data
}

// drain records what was held back at the end of each stream.
func (r *Recorder) drain() {
	for _, s := range r.streams {
		s.out.Reset()
		if s.in.Close(); s.out.Len() > 0 && !r.cut {
			r.add(store.Chunk{Time: time.Now(), Stream: s.stream, Data: s.out.Bytes()})
		}
	}
}
