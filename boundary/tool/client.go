package tool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// mostOpen is how many of a client's requests may be unanswered.
const mostOpen = 256

// A client is the connection to a program in the task. What is malformed or too
// much is answered with an error, and the session goes on.
type client struct {
	*lines
	notice func(string)
	// held counts the bytes of the open requests of all the task's clients.
	held *atomic.Int64
	// leaving ends with the client's input, and gone with the connection.
	leaving, gone context.Context
	leave, hangUp context.CancelFunc
	// answered has a value after a request is.
	answered chan struct{}

	mu   sync.Mutex
	open map[jsonrpc.ID]openRequest
	// answering counts the answers that are being written.
	answering int
}

type openRequest struct {
	size int
	// endless is set for a subscription, and dropped once the client has cancelled it.
	endless, dropped bool
}

// leavingKey holds, in a request's context, the leaving of its client.
type leavingKey struct{}

func newClient(l *lines, notice func(string), held *atomic.Int64) *client {
	c := &client{lines: l, notice: notice, held: held, answered: make(chan struct{}, 1), open: map[jsonrpc.ID]openRequest{}}
	c.gone, c.hangUp = context.WithCancel(context.Background())
	c.leaving, c.leave = context.WithCancel(c.gone)
	return c
}

func (c *client) Read(ctx context.Context) (jsonrpc.Message, error) {
	for {
		line, err := c.next()
		id, code := json.RawMessage("null"), int64(jsonrpc.CodeInvalidRequest)
		if long, ok := errors.AsType[tooLong](err); ok {
			id = findID(long.head, c.skip(line))
		} else if err != nil {
			if c.leave(); errors.Is(err, io.EOF) {
				c.drain()
			}
			return nil, err
		} else if message, malformed := jsonrpc.DecodeMessage(line); malformed == nil {
			if err = c.admit(message, len(line)); err == nil {
				return message, nil
			} else if !errors.Is(err, errInUse) {
				id = idOf(line)
			}
		} else if json.Valid(line) {
			id, err = idOf(line), errors.New("a line is not one JSON-RPC 2.0 message")
		} else {
			code, err = jsonrpc.CodeParseError, errors.New("a line is not JSON")
		}
		c.notice("the tool gateway refused a message from the task: " + err.Error())
		problem, _ := json.Marshal(jsonrpc.Error{Code: code, Message: err.Error()}) // it holds a number and a string
		if err := c.writeLine(ctx, fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"error":%s}`, id, problem)); err != nil {
			return nil, err
		}
	}
}

var errInUse = errors.New("a request has the id of another that is still open")

// admit bounds the memory that a task's open requests hold.
func (c *client) admit(message jsonrpc.Message, size int) error {
	request, ok := message.(*jsonrpc.Request)
	if !ok || !request.IsCall() {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, used := c.open[request.ID]; used {
		return errInUse
	}
	if c.held.Add(int64(size)) > 2*int64(c.limit) || len(c.open)+c.answering >= mostOpen {
		c.held.Add(-int64(size))
		return errors.New("too many requests are open at once; wait for an answer")
	}
	c.open[request.ID] = openRequest{size: size, endless: request.Method == "subscriptions/listen"}
	return nil
}

// drain waits until every request that has an answer has had it.
func (c *client) drain() {
	for c.gone.Err() == nil && c.owesAnswer() {
		select {
		case <-c.answered:
		case <-c.gone.Done():
		}
	}
}

func (c *client) owesAnswer() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, request := range c.open {
		if !request.endless {
			return true
		}
	}
	return c.answering > 0
}

func (c *client) Write(ctx context.Context, message jsonrpc.Message) error {
	defer func() {
		select {
		case c.answered <- struct{}{}:
		default:
		}
	}()
	response, ok := message.(*jsonrpc.Response)
	if !ok {
		return c.lines.Write(ctx, message)
	}
	c.mu.Lock()
	dropped := c.open[response.ID].dropped
	c.forget(response.ID) // its id is free as soon as the client can know
	c.answering++
	c.mu.Unlock()
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.answering--
	}()
	if dropped {
		return nil
	}
	return c.lines.Write(ctx, message)
}

func (c *client) forget(id jsonrpc.ID) {
	c.held.Add(-int64(c.open[id].size))
	delete(c.open, id)
}

// release gives back what an ended session's requests still hold.
func (c *client) release() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for id := range c.open {
		c.forget(id)
	}
}

// DropResponse is how the SDK says that a request was cancelled, and wants no answer.
func (c *client) DropResponse(id jsonrpc.ID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if request, ok := c.open[id]; ok {
		request.dropped = true
		c.open[id] = request
	}
}

func (c *client) Close() error {
	c.hangUp()
	return c.lines.Close()
}

func idOf(line []byte) json.RawMessage {
	return findID(line[:min(len(line), ends)], line[max(0, len(line)-ends):])
}

// findID looks for a message's id at its two ends, so that whoever waits for an
// answer to it gets the error.
func findID(head, tail []byte) json.RawMessage {
	const id, flat = `"id"\s*:\s*(-?\d+|"[\w.:-]*")\s*`, `[^{}\[\]]*`
	for _, found := range [][][]byte{
		regexp.MustCompile(`^\s*\{` + flat + id + `[,}]`).FindSubmatch(head),
		regexp.MustCompile(id + `(?:,` + flat + `)?\}\s*$`).FindSubmatch(tail),
	} {
		if found != nil && json.Valid(found[1]) {
			return found[1]
		}
	}
	return json.RawMessage("null")
}
