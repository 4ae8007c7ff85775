package gateway

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
)

// StatusAbandoned is the status in the entry of a request whose client gave up.
const StatusAbandoned = 499

// A Refusal is a no, in words for the task.
type Refusal struct {
	// Code is the HTTP status to answer with.
	Code    int
	Message string
}

func (r *Refusal) Error() string { return r.Message }

// Status returns the code.
func (r *Refusal) Status() int { return r.Code }

func refusef(code int, format string, args ...any) *Refusal {
	return &Refusal{code, fmt.Sprintf(format, args...)}
}

type statusError interface {
	error
	Status() int
}

// explain returns what to tell the task of an error on the way to a place.
func (g *Gateway) explain(place string, err error) *Refusal {
	r := refusef(http.StatusBadGateway, "cannot reach %s: %v", place, err)
	if known, ok := errors.AsType[statusError](err); ok {
		r = &Refusal{known.Status(), known.Error()}
	} else if slow, ok := errors.AsType[net.Error](err); ok && slow.Timeout() {
		r = refusef(http.StatusGatewayTimeout, "%s did not answer in time: %v", place, err)
	} else if errors.Is(err, context.Canceled) {
		r = refusef(StatusAbandoned, "the program stopped waiting")
	} else if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		r.Message = place + " hung up before its reply was whole"
	}
	r.Message = g.Secrets.Mask(r.Message)
	return r
}

func (r *Refusal) body() string { return "agentgate: " + r.Message + "\n" }

func (r *Refusal) answer(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("Content-Length", fmt.Sprint(len(r.body())))
	w.Header().Set("Connection", "close") // the request's body may be unread
	w.WriteHeader(r.Code)
	_, _ = io.WriteString(w, r.body()) // the task may have gone
	_ = http.NewResponseController(w).Flush()
}

// answerConnect repeats the message in the status line, as that is all that most
// clients show of a failed CONNECT.
func (r *Refusal) answerConnect(w io.Writer) {
	const longest = 400
	phrase := strings.Map(func(c rune) rune {
		if c < ' ' || c > '~' {
			return ' '
		}
		return c
	}, r.Message)
	fmt.Fprintf(w, "HTTP/1.1 %d agentgate: %.*s\r\nContent-Type: text/plain; charset=utf-8\r\nContent-Length: %d\r\nConnection: close\r\n\r\n%s",
		r.Code, longest, phrase, len(r.body()), r.body())
}
