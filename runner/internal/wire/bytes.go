package wire

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"agentgate/store"
)

// Writer returns a writer that sends frames of this kind.
func (c *Conn) Writer(kind Kind) io.Writer { return frameWriter{c, kind} }

type frameWriter struct {
	conn *Conn
	kind Kind
}

func (w frameWriter) Write(p []byte) (int, error) {
	sent := 0
	for chunk := range slices.Chunk(p, chunkSize) {
		if err := w.conn.SendFrame(Frame{w.kind, chunk}); err != nil {
			return sent, err
		}
		sent += len(chunk)
	}
	return sent, nil
}

// SendData sends all of r as Data frames, and then marks the end.
func (c *Conn) SendData(r io.Reader) error {
	if _, err := io.Copy(c.Writer(Data), r); err != nil {
		return err
	}
	return c.SendFrame(Frame{Kind: Data})
}

// Data returns a reader of what the other side sends with [Conn.SendData]. A
// connection that ends before the mark is an error, never a short file.
func (c *Conn) Data() io.Reader { return &dataReader{conn: c} }

type dataReader struct {
	conn *Conn
	rest []byte
	err  error
}

func (r *dataReader) Read(p []byte) (int, error) {
	if len(r.rest) == 0 && r.err == nil {
		r.rest, r.err = r.next()
	}
	if len(r.rest) == 0 {
		return 0, r.err
	}
	n := copy(p, r.rest)
	r.rest = r.rest[n:]
	return n, nil
}

func (r *dataReader) next() ([]byte, error) {
	frame, err := r.conn.Next()
	switch {
	case err != nil:
		return nil, unexpected(err)
	case frame.Kind == Failure:
		return nil, frame.Err()
	case frame.Kind != Data:
		return nil, fmt.Errorf("a frame of kind %d came in place of data", frame.Kind)
	case len(frame.Body) == 0:
		return nil, io.EOF
	}
	return frame.Body, nil
}

// Output passes on a command's output until its [Exit]. Only a command whose
// execs are watched needs launched.
func (c *Conn) Output(stdout, stderr io.Writer, launched func([]store.Launch)) (Exit, error) {
	for {
		frame, err := c.Next()
		switch {
		case err != nil:
		case frame.Kind == Stdout:
			_, err = stdout.Write(frame.Body)
		case frame.Kind == Stderr:
			_, err = stderr.Write(frame.Body)
		case frame.Kind == Launches && launched != nil:
			var batch []store.Launch
			if batch, err = decodeLaunches(frame.Body); err == nil {
				launched(batch)
			}
		default:
			var exit Exit
			err := frame.Decode(&exit)
			return exit, err
		}
		if err != nil {
			return Exit{}, unexpected(err)
		}
	}
}

// decodeLaunches takes more than a guest ever puts in a batch, and far fewer than fit a frame.
func decodeLaunches(body []byte) (batch []store.Launch, err error) {
	const most = 10_000
	decoder := json.NewDecoder(bytes.NewReader(body))
	for _, err = decoder.Token(); err == nil && decoder.More(); {
		if len(batch) == most {
			return nil, fmt.Errorf("a batch has more than %d programs", most)
		}
		batch = append(batch, store.Launch{})
		err = decoder.Decode(&batch[len(batch)-1])
	}
	return batch, err
}
