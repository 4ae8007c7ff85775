// Package model is a model API that follows a script, so that tests can run real agents.
// It speaks Anthropic's Messages, OpenAI's Responses and chat completions, and Gemini's
// generateContent, streamed or not. docs/testing.md describes scripts.
package model

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

const asideText = "Scripted aside"

// Options say what a Server accepts and where it writes.
type Options struct {
	// Keys are the API keys or tokens that it accepts. With none it accepts every request.
	Keys []string
	// Dir is where the files that a script waits for appear.
	Dir string
	// Log gets a line for each request, and Requests gets its headers and body as a line of JSON.
	Log, Requests io.Writer
}

// A Server answers each request of a conversation with the next step of its script.
type Server struct {
	Options
	mu     sync.Mutex
	steps  []step
	served int
	usage  [2]int
	faults []string
}

// New returns a server at the start of a script.
func New(script string, o Options) (*Server, error) {
	steps, err := parse(script)
	o.Log, o.Requests = cmp.Or(o.Log, io.Discard), cmp.Or(o.Requests, io.Discard)
	return &Server{Options: o, steps: steps, usage: [2]int{100, 20}}, err
}

// Err reports each expectation that was not met, and each tool that was not offered.
func (s *Server) Err() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.faults) == 0 {
		return nil
	}
	return fmt.Errorf("the model: %s", strings.Join(s.faults, "\n"))
}

// A reply is what to answer, in no API's words.
type reply struct {
	id, model  string
	status     int
	text       string
	call       *call
	in, out    int // tokens
	wait, hold string
	broken     bool
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // half a body does not parse
	var asked request
	api, known := apiAt(r.URL.Path)
	if known && json.Unmarshal(body, &asked) != nil {
		known = false
	}
	answer := s.answer(r, body, &asked, api.name, known)
	s.await(r.Context(), answer.wait)
	w.Header().Set("Content-Type", "application/json")
	switch {
	case answer.status != http.StatusOK:
		refuse(w, answer.status)
	case !known:
		_, _ = w.Write(encode(object{"input_tokens": 100, "totalTokens": 100, "object": "list", "data": []object{}, "models": []object{}}))
	case asked.Stream || strings.HasSuffix(r.URL.Path, ":streamGenerateContent"):
		w.Header().Set("Content-Type", "text/event-stream")
		api.stream(&stream{w, func() {
			s.await(r.Context(), answer.hold)
			if answer.broken {
				panic(http.ErrAbortHandler)
			}
		}}, answer)
	case answer.broken:
		panic(http.ErrAbortHandler)
	default:
		_, _ = w.Write(encode(api.whole(answer)))
	}
}

func (s *Server) answer(r *http.Request, body []byte, asked *request, api string, known bool) reply {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.served++
	answer := reply{id: fmt.Sprintf("%d_%d", time.Now().UnixMilli(), s.served), model: cmp.Or(asked.Model, "scripted"), status: http.StatusOK}
	key := cmp.Or(r.Header.Get("X-Api-Key"), r.Header.Get("X-Goog-Api-Key"),
		strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), r.URL.Query().Get("key"))
	var did string
	switch {
	case len(s.Keys) > 0 && !slices.Contains(s.Keys, key):
		did, answer.status = "refused", http.StatusUnauthorized
	case !known:
		did = "other"
		if r.Header.Get("Upgrade") != "" {
			answer.status = http.StatusUpgradeRequired
		}
	case asked.aside():
		did, answer.text = "aside", asideText
		if wanted := asked.wanted(); wanted != nil {
			answer.text = string(wanted.example())
		}
	default:
		did = s.follow(asked, &answer)
	}
	fmt.Fprintf(s.Log, "%s %s %s key=%s: %s\n", api, r.Method, r.URL.Path, key, did)
	sent := encode(string(body))
	if json.Valid(body) {
		sent = body
	}
	fmt.Fprintf(s.Requests, "%s\n", encode(object{"did": did, "url": r.RequestURI, "headers": r.Header, "body": sent}))
	return answer
}

// follow takes steps up to the first that replies, and says which that was.
func (s *Server) follow(asked *request, answer *reply) string {
	fault := func(what string) string {
		s.faults = append(s.faults, what)
		answer.text = "The script went wrong."
		return "FAULT " + strings.ReplaceAll(what, "\n", `\n`)
	}
	for len(s.steps) > 0 {
		next := s.steps[0]
		if !next.always {
			s.steps = s.steps[1:]
		}
		answer.in, answer.out = s.usage[0], s.usage[1]
		switch next.verb {
		case "expect":
			if !next.pattern.MatchString(words(asked.history())) {
				news := words(asked.news())
				return fault(fmt.Sprintf("expected %q, and the conversation ends: %s", next.text, news[max(0, len(news)-2000):]))
			}
		case "wait":
			answer.wait = next.text
			fmt.Fprintf(s.Log, "waiting for %s\n", next.text)
		case "hold":
			answer.hold = next.text
		case "usage":
			s.usage = next.numbers
		case "say", "with":
			answer.text = next.text
		case "break":
			answer.text, answer.broken = "This reply breaks off", true
		case "status":
			answer.status = next.numbers[0]
		default:
			var err error
			if answer.call, err = callFor(next, asked.offered()); err != nil {
				return fault(err.Error())
			}
		}
		if next.replies() {
			return strings.Join(strings.Fields(next.verb+" "+next.name+" "+next.text), " ")
		}
	}
	answer.text = "The script has ended."
	return "ended"
}

func (s *Server) await(ctx context.Context, file string) {
	for file != "" && ctx.Err() == nil {
		if _, err := os.Stat(filepath.Join(s.Dir, file)); err == nil {
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// refuse words an error so that a client of any of the APIs can read it.
func refuse(w http.ResponseWriter, status int) {
	kind := map[int][2]string{
		http.StatusUnauthorized:    {"authentication_error", "UNAUTHENTICATED"},
		http.StatusTooManyRequests: {"rate_limit_error", "RESOURCE_EXHAUSTED"},
	}[status]
	if status == http.StatusTooManyRequests {
		w.Header().Set("Retry-After", "1")
	}
	w.WriteHeader(status)
	_, _ = w.Write(encode(object{"type": "error", "error": object{
		"type": cmp.Or(kind[0], "api_error"), "status": cmp.Or(kind[1], "INTERNAL"), "code": status,
		"message": "The scripted model says: " + http.StatusText(status),
	}}))
}
