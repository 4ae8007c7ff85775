package credential

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptrace"
	"net/textproto"
	"strings"
	"testing"
)

func echoRig(t *testing.T, handler http.HandlerFunc) *rig {
	return newRig(t, Options{Specs: []Spec{bearer("api", "api.example.com")}}, handler)
}

func clean(t *testing.T, text string) {
	t.Helper()
	if strings.Contains(text, secret[:8]) || !strings.Contains(text, "[redacted]") {
		t.Errorf("not masked: %q", text)
	}
}

func TestAnEchoIsMaskedInEveryPartOfAReply(t *testing.T) {
	g := echoRig(t, func(w http.ResponseWriter, r *http.Request) {
		got := r.Header.Get("Authorization")
		w.Header().Set("X-Echo", got)
		w.WriteHeader(http.StatusEarlyHints)
		w.Header().Set("Trailer", "X-Last")
		for _, piece := range []string{got[:11], got[11:]} {
			fmt.Fprint(w, piece)
			w.(http.Flusher).Flush()
		}
		w.Header().Set("X-Last", got)
	})
	var early string
	ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{Got1xxResponse: func(_ int, h textproto.MIMEHeader) error {
		early = h.Get("X-Echo")
		return nil
	}})
	response := must(g.RoundTrip(request(ctx, "GET https://api.example.com/", nil), g.next))
	defer response.Body.Close()
	for _, text := range []string{early, response.Header.Get("X-Echo"), string(must(io.ReadAll(response.Body))), response.Trailer.Get("X-Last")} {
		clean(t, text)
	}
}

func TestAnEchoOfBasicAuthentication(t *testing.T) {
	spec := bearer("api", "api.example.com")
	spec.Send.Basic, spec.Send.Value = true, "me:{}"
	g := newRig(t, Options{Specs: []Spec{spec}}, func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		fmt.Fprintln(w, password == secret, user, password, strings.TrimPrefix(r.Header.Get("Authorization"), "Basic "))
	})
	_, got, _ := g.do("GET https://api.example.com/", nil)
	if clean(t, got); !strings.HasPrefix(got, "true me ") || strings.Contains(got, base64.StdEncoding.EncodeToString([]byte("me:" + secret))[4:12]) {
		t.Errorf("got %q", got)
	}
}

func TestAnEchoInAMalformedReply(t *testing.T) {
	g := echoRig(t, func(w http.ResponseWriter, _ *http.Request) {
		conn, _, _ := w.(http.Hijacker).Hijack()
		fmt.Fprintf(conn, "%s\r\n\r\n", secret)
		conn.Close()
	})
	_, _, err := g.do("GET https://api.example.com/", nil)
	clean(t, fmt.Sprint(err))
}

func TestCompressedReplies(t *testing.T) {
	noise := make([]byte, 300<<10)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	compress := func(coding string, data []byte) []byte {
		var out bytes.Buffer
		var w io.WriteCloser = gzip.NewWriter(&out)
		if coding == "deflate" {
			w = zlib.NewWriter(&out)
		}
		must(w.Write(data))
		w.Close()
		return out.Bytes()
	}
	g := echoRig(t, func(w http.ResponseWriter, r *http.Request) {
		coding, data := r.URL.Path[1:], noise
		if r.URL.RawQuery == "echo" {
			data = append(bytes.Clone(noise), r.Header.Get("Authorization")...)
		}
		w.Header().Set("Content-Encoding", coding)
		w.Header().Set("X-Accepted", r.Header.Get("Accept-Encoding"))
		_, _ = w.Write(compress(coding, data)) // the reader may hang up
	})
	for _, coding := range []string{"gzip", "deflate"} {
		response, got, err := g.do("GET https://api.example.com/"+coding+"?echo", nil, "Accept-Encoding: br, deflate, gzip")
		equal(t, err, nil)
		equal(t, response.Header.Get("Content-Encoding")+response.Header.Get("X-Accepted"), "gzip")
		clean(t, strings.TrimPrefix(got, string(noise)))

		// A client that asked for no compression saves the bytes as they are.
		_, got, err = g.do("GET https://api.example.com/"+coding, nil)
		equal(t, err == nil && got == string(compress(coding, noise)), true)
		_, got, err = g.do("GET https://api.example.com/"+coding+"?echo", nil)
		equal(t, errors.Is(err, errEchoed), true)
		seen, _ := io.ReadAll(&decoder{coding: coding, from: strings.NewReader(got)})
		equal(t, bytes.HasPrefix(noise, seen), true)
	}
	_, _, err := g.do("GET https://api.example.com/br", nil, "Accept-Encoding: br")
	refused(t, err, 502, "could not be masked")
}

func TestEachEventArrivesBeforeTheNextIsSent(t *testing.T) {
	for _, accept := range []string{"identity", "gzip"} {
		next := make(chan struct{})
		g := echoRig(t, func(w http.ResponseWriter, _ *http.Request) {
			to, flush := io.Writer(w), func() error { return nil }
			if accept == "gzip" {
				w.Header().Set("Content-Encoding", "gzip")
				z := gzip.NewWriter(w)
				to, flush = z, z.Flush
			}
			w.(http.Flusher).Flush()
			for range next {
				fmt.Fprintf(to, "data: %s\n", secret)
				equal(t, flush(), nil)
				w.(http.Flusher).Flush()
			}
		})
		response := must(g.RoundTrip(request(t.Context(), "GET https://api.example.com/", nil, "Accept-Encoding: "+accept), g.next))
		events := bufio.NewReader(response.Body)
		for range 3 {
			next <- struct{}{}
			clean(t, must(events.ReadString('\n')))
		}
		close(next)
		response.Body.Close()
	}
}

func TestAnEchoOverAWebSocket(t *testing.T) {
	g := echoRig(t, func(w http.ResponseWriter, r *http.Request) {
		conn, buffered, _ := w.(http.Hijacker).Hijack()
		defer conn.Close()
		fmt.Fprint(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n")
		fmt.Fprint(conn, r.Header.Get("Sec-Websocket-Extensions"), must(buffered.ReadString('\n')), r.Header.Get("Authorization"))
	})
	r := request(t.Context(), "GET https://api.example.com/", nil, "Connection: Upgrade", "Upgrade: websocket", "Sec-WebSocket-Extensions: permessage-deflate")
	socket := must(g.RoundTrip(r, g.next)).Body.(io.ReadWriteCloser)
	defer socket.Close()
	fmt.Fprintln(socket, "hello")
	got := string(must(io.ReadAll(socket)))
	clean(t, got)
	equal(t, got[:6], "hello\n")
}

func TestAFrameArrivesWholeThoughItEndsAsASecretStarts(t *testing.T) {
	sent := []string{
		"\x81\x04room",
		"\x82\x7e\x01\x00" + strings.Repeat("m", 256),
		"\x82\x7f\x00\x00\x00\x00\x00\x01\x00\x00" + strings.Repeat("m", 1<<16),
		"\x81\x13" + secret,
	}
	g := echoRig(t, func(w http.ResponseWriter, _ *http.Request) {
		conn, buffered, _ := w.(http.Hijacker).Hijack()
		defer conn.Close()
		fmt.Fprint(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n")
		for _, frame := range sent {
			fmt.Fprint(conn, frame)
			_, _ = buffered.ReadByte() // it waits for the client
		}
	})
	r := request(t.Context(), "GET https://api.example.com/", nil, "Connection: Upgrade", "Upgrade: websocket")
	socket := must(g.RoundTrip(r, g.next)).Body.(io.ReadWriteCloser)
	defer socket.Close()
	for _, frame := range sent {
		got := make([]byte, len(frame))
		must(io.ReadFull(socket, got))
		equal(t, string(got) == strings.ReplaceAll(frame, secret, "[redacted]*********"), true)
		fmt.Fprint(socket, "!")
	}
}

func TestADownloadKeepsTheValuesOfOtherCredentials(t *testing.T) {
	const file = "image: postgres:16, elsewhere-Key-1"
	other := bearer("other", "other.example.com")
	other.From = Env("OTHER")
	specs := []Spec{bearer("api", "api.example.com"), other, {Name: "db", From: Env("DB"), Env: map[string]Template{"PGPASSWORD": "{}"}}}
	g := newRig(t, Options{
		Specs: specs, Env: []string{"MADE_UP=" + secret, "DB=postgres", "OTHER=elsewhere-Key-1"},
		Ask: func(context.Context, Disclosure) error { return errors.New("no") },
	}, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, file) })
	g.Teach(specs)
	_, got, err := g.do("GET https://api.example.com/library/postgres/tags", nil)
	equal(t, err, nil)
	equal(t, got, file)
	equal(t, g.Mask("postgres"), "[redacted]")
	_, _, err = g.do("GET https://api.example.com/elsewhere-Key-1", nil)
	refused(t, err, 403, "the credential other")
}
