package gateway_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"agentgate/boundary/gateway"
)

func TestManyConnectionsMakeOneQuestion(t *testing.T) {
	const many = 20
	for want, answer := range map[string]error{"200 hello": nil, "agentgate: no": &gateway.Refusal{Code: 403, Message: "no"}} {
		r := newRig(t, "", nil)
		var clients sync.WaitGroup
		for i := range many {
			clients.Go(func() { r.get(fmt.Sprintf("http://new.example/%d", i), want) })
			clients.Go(func() { r.get("https://new.example/", want) })
		}
		asks := []ask{<-r.asks, <-r.asks}
		for r.gateway.Waiting() < 2*many {
			time.Sleep(time.Millisecond)
		}
		r.saw(&r.lookups)
		for _, a := range asks {
			a.answer <- answer
		}
		if clients.Wait(); len(r.asks) > 0 {
			t.Errorf("%d more questions were asked", len(r.asks))
		}
	}
}

func TestAQuestionLastsWhileAnyClientWaits(t *testing.T) {
	r := newRig(t, "", nil)
	body := strings.Repeat("x", 5<<20)
	for _, request := range []string{
		"GET http://new.example/ HTTP/1.1\r\nHost: a\r\n\r\n",
		"CONNECT new.example:80 HTTP/1.1\r\n\r\nsent early",
		fmt.Sprintf("POST http://new.example/ HTTP/1.1\r\nHost: a\r\nContent-Length: %d\r\n\r\n%s", len(body), body),
		"POST http://new.example/ HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\nhalf",
	} {
		first := r.send(request)
		a := <-r.asks
		first.Close()
		<-a.withdrawn
		a.answer <- nil
	}
	leaves, stays := r.send("CONNECT new.example:80 HTTP/1.1\r\n\r\n"), r.send("GET http://new.example/stays HTTP/1.1\r\nHost: a\r\n\r\n")
	a := <-r.asks
	for _, want := range []int{2, 1} {
		for r.gateway.Waiting() != want {
			time.Sleep(time.Millisecond)
		}
		leaves.Close()
	}
	a.answer <- nil
	has(t, replyOn(stays, ""), "200 hello")
	r.saw(&r.requests, "GET new.example/stays")
}

func TestABodyThatWaitedArrivesWhole(t *testing.T) {
	r := newRig(t, `network: {default: allow, ask: ["POST a.example"]}`, func(w http.ResponseWriter, q *http.Request) {
		_, _ = w.Write(must(io.ReadAll(q.Body)))
	})
	go func() {
		for range 2 {
			a := <-r.asks
			has(t, a.Question.String()+"?"+a.Query, "POST a.example:443/x?y")
			a.answer <- nil
		}
	}()
	body := strings.Repeat("0123456789", 300_000)
	for range 2 { // a yes to one request is not a yes to the next on its connection
		if got := r.do("POST", "https://a.example/x?y", strings.NewReader(body)); got != "200 "+body {
			t.Errorf("%d bytes came back: %.100s", len(got), got)
		}
	}
}

func TestWhatLosesItsRuleIsCutOff(t *testing.T) {
	r := newRig(t, `network: {allow: [a.example, b.example, mixed.example]}`, nil)
	cut, kept := r.tunnel("a.example:443"), r.tunnel("b.example:80")
	byAddress := r.tunnel("mixed.example:443")
	r.mu.Lock()
	r.rules = compile(`network: {allow: [b.example, mixed.example], deny: [198.51.100.2]}`)
	r.mu.Unlock()
	r.gateway.Review()
	_, _ = io.ReadAll(cut)
	_, _ = io.ReadAll(byAddress)
	r.entry("it is no longer allowed")
	r.entry("its address is no longer allowed")
	has(t, replyOn(kept, "GET / HTTP/1.1\r\nHost: b.example\r\n\r\n"), "200 hello")
}

// tightening is a warden whose task is tightened while it records an allow.
type tightening struct{ gateway.Warden }

func (w tightening) Decide(ctx context.Context, q gateway.Request) (string, error) {
	r := w.Warden.(*rig)
	r.mu.Lock()
	r.rules = compile(`network: {default: deny}`)
	r.mu.Unlock()
	r.gateway.Review()
	return r.Decide(ctx, q)
}

func TestAReviewDuringAnAllowIsNotMissed(t *testing.T) {
	r := newRig(t, `network: {default: allow}`, nil, func(c *gateway.Config) { c.Warden = tightening{c.Warden} })
	r.get("https://a.example/", "no longer allowed")
	r.saw(&r.dials)
}
