package tool

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// lines carries one JSON-RPC message a line. It stands in for the SDK's own
// framing, for which one bad line ends the session, and whose writes wait for
// ever on a peer that has stopped reading.
type lines struct {
	stream io.ReadWriteCloser
	in     *bufio.Reader
	limit  int
	// writing is held for the length of a write.
	writing chan struct{}
}

func newLines(stream io.ReadWriteCloser, limit int) *lines {
	return &lines{stream: stream, in: bufio.NewReaderSize(stream, 64<<10), limit: limit, writing: make(chan struct{}, 1)}
}

// A tooLong is a message past the limit. Head is how it starts.
type tooLong struct {
	limit int
	head  []byte
}

func (e tooLong) Error() string {
	return fmt.Sprintf("a message is past the limit of %d bytes, which limits.tool_message in the policy raises", e.limit)
}

// ends is how much is kept of each end of a line that is too long.
const ends = 256

// next returns the next line that is not blank. After a [tooLong] the rest of
// that line is still to be read.
func (l *lines) next() ([]byte, error) {
	var line []byte
	for {
		piece, err := l.in.ReadSlice('\n')
		line = append(line, piece...)
		switch whole := bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))); {
		case len(line) > l.limit+len("\n"):
			return line, tooLong{l.limit, line[:ends]}
		case errors.Is(err, bufio.ErrBufferFull):
		case len(whole) > 0 && (err == nil || errors.Is(err, io.EOF)):
			return whole, nil
		case err != nil:
			return nil, err
		default:
			line = nil
		}
	}
}

// skip reads to the end of the line that was begun, and returns that end.
func (l *lines) skip(begun []byte) (tail []byte) {
	for tail = begun; ; {
		if tail = slices.Clone(tail[max(0, len(tail)-ends):]); tail[len(tail)-1] == '\n' {
			return tail
		}
		piece, err := l.in.ReadSlice('\n')
		if tail = append(tail, piece...); err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return tail
		}
	}
}

func (l *lines) Write(ctx context.Context, message jsonrpc.Message) error {
	line, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	return l.writeLine(ctx, line)
}

// writeLine never leaves half a line: a write that is given up goes on by
// itself, until the stream is closed.
func (l *lines) writeLine(ctx context.Context, line []byte) error {
	select {
	case l.writing <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	written := make(chan error, 1)
	go func() {
		_, err := l.stream.Write(append(line, '\n'))
		<-l.writing
		written <- err
	}()
	select {
	case err := <-written:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (l *lines) Close() error      { return l.stream.Close() }
func (l *lines) SessionID() string { return "" }

// serverLines is the connection to a server on its standard streams.
type serverLines struct{ *lines }

// Read passes over lines that are not messages, as many a server logs there.
// It answers a server's own requests on the spot, so that they cannot pile up.
func (l serverLines) Read(ctx context.Context) (jsonrpc.Message, error) {
	for {
		line, err := l.next()
		if err != nil {
			return nil, err
		}
		message, malformed := jsonrpc.DecodeMessage(line)
		if malformed != nil {
			continue
		}
		request, ok := message.(*jsonrpc.Request)
		if !ok || !request.IsCall() {
			return message, nil
		}
		reply := &jsonrpc.Response{ID: request.ID, Result: []byte("{}")}
		if request.Method != "ping" {
			reply.Result, reply.Error = nil, &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "agentgate passes on no request from a server"}
		}
		if err := l.Write(ctx, reply); err != nil {
			return nil, err
		}
	}
}
