package usage

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

type ledger struct {
	grown   int64
	replies []Reply
	closed  chan struct{}
}

func (l *ledger) Grew(n int64)    { l.grown += n }
func (l *ledger) Replied(r Reply) { l.replies = append(l.replies, r) }
func (l *ledger) Close()          { close(l.closed) }

func trip(ctx context.Context, t testing.TB, response *http.Response) (*http.Response, *ledger) {
	l := &ledger{closed: make(chan struct{})}
	r := httptest.NewRequestWithContext(ctx, http.MethodPost, "https://example.com/v1/messages", nil)
	r.Header.Set("Accept-Encoding", "br, gzip, zstd")
	response, err := RoundTrip(r, func(r *http.Request) (*http.Response, error) {
		if got := r.Header.Get("Accept-Encoding"); got != "gzip" {
			t.Errorf("the server may use %s", got)
		}
		return response, nil
	}, l)
	if err != nil {
		t.Fatal(err)
	}
	return response, l
}

type socket struct {
	io.ReadCloser
	io.Writer
}

// read checks that a reply passes unchanged, and that the tally adds up.
func read(t testing.TB, status int, text string, chop func(io.Reader) io.Reader) []Reply {
	response, l := trip(t.Context(), t, &http.Response{StatusCode: status, Body: socket{io.NopCloser(chop(strings.NewReader(text))), io.Discard}})
	defer response.Body.Close()
	if got, err := io.ReadAll(response.Body); err != nil || string(got) != text {
		t.Fatalf("the reply became %q, %v", got, err)
	}
	<-l.closed
	for _, r := range l.replies {
		if l.grown -= r.Total(); r.Input < 0 || r.Cached < 0 || r.Output < 0 {
			t.Errorf("%+v is negative", r)
		}
	}
	if l.grown != 0 {
		t.Errorf("the running count is off by %d", l.grown)
	}
	return l.replies
}

func whole(r io.Reader) io.Reader { return r }

var replies = map[string]struct {
	text string
	want Reply
}{
	"messages": {`{"model":"c","content":[{"type":"tool_use","input":{"usage":{"output_tokens":999},"model":"x"}}],
		"usage":{"input_tokens":10,"cache_creation_input_tokens":5,"cache_read_input_tokens":100,"output_tokens":7,"cache_creation":{"x":"}"}}}`, Reply{"c", 15, 100, 7}},
	"messages, streamed": {`event: message_start
data: {"type":"message_start","message":{"model":"c","usage":{"input_tokens":10,"cache_read_input_tokens":100,"output_tokens":1}}}

: a comment with { and "

data: {"delta":{"text":"\"usage\":{\"output_tokens\":999} \\"}}

data: {"type":"message_delta",
data: "usage":{"input_tokens":0,"cache_read_input_tokens":null,"output_tokens":7}}

`, Reply{"c", 10, 100, 7}},
	"responses, streamed": {`data: {"response":{"model":"g","usage":null,"metadata":{"usage":{"input_tokens":999}}}}

data: {"cut": {"sho

data: {"response":{"model":"g","usage":{"input_tokens":30,"input_tokens_details":{"cached_tokens":20},"output_tokens":9,"output_tokens_details":{"reasoning_tokens":4}}}}

`, Reply{"g", 10, 20, 9}},
	"chat, streamed": {"data:{\"model\":\"g\",\"choices\":[{\"delta\":{}}],\r\ndata: \"usage\":{\"prompt_tokens\":30,\"completion_tokens\":2,\"prompt_tokens_details\":{\"cached_tokens\":5}}}\r\n\r\ndata: [DONE]\r\n\r\n", Reply{"g", 25, 5, 2}},
	"gemini, as an array": {` [{"usageMetadata":{"promptTokenCount":30},"modelVersion":"m"},
		{"usageMetadata":{"promptTokenCount":30,"cachedContentTokenCount":10,"candidatesTokenCount":3,"thoughtsTokenCount":4}}]`, Reply{"m", 20, 10, 7}},
	"gemini, wrapped":  {"data: {\"response\":{\"usageMetadata\":{\"promptTokenCount\":3,\"candidatesTokenCount\":1}}}\r\r", Reply{"", 3, 0, 1}},
	"no figures":       {"data: {\"model\":\"g\",\"choices\":[]}\n\n", Reply{Model: "g"}},
	"broken off":       {"data: {\"message\":{\"usage\":{\"input_tokens\":4}}}\n\ndata: {\"usage\":{\"outp", Reply{Input: 4}},
	"senseless":        {`{"usage":{"input_tokens":-5,"output_tokens":1e30,"prompt_tokens":"x","prompt_tokens_details":3}}`, Reply{Output: 1e10}},
	"after a long one": {`{"text":"` + strings.Repeat("long ", 50_000) + `","usage":{"input_tokens":1}}`, Reply{Input: 1}},
}

func TestRepliesOfEachAPI(t *testing.T) {
	for name, c := range replies {
		for _, chop := range []func(io.Reader) io.Reader{whole, iotest.OneByteReader} {
			if got := read(t, http.StatusOK, c.text, chop); !slices.Equal(got, []Reply{c.want}) {
				t.Errorf("%s: got %+v, want %+v", name, got, c.want)
			}
		}
	}
	if got := read(t, http.StatusTooManyRequests, `{"error":{}}`, whole); got != nil {
		t.Errorf("an error counts as %+v", got)
	}
}

func frame(first byte, payload string) string {
	switch n := len(payload); {
	case n < 126:
		return string([]byte{first, byte(n)}) + payload
	case n < 1<<16:
		return string(binary.BigEndian.AppendUint16([]byte{first, 126}, uint16(n))) + payload
	}
	return string(binary.BigEndian.AppendUint64([]byte{first, 127}, uint64(len(payload)))) + payload
}

func TestWebSocketHasManyReplies(t *testing.T) {
	text := frame(0x81, `{"delta":"`+strings.Repeat("x", 70_000)+`"}`) +
		frame(0x01, `{"response":{"model":"g","usage":{"input_`) + frame(0x89, `"ping`) + frame(0x00, `tokens":5}}}`) + frame(0x80, "") +
		frame(0x81, `{"pad":"`+strings.Repeat("x", 200)+`","response":{"usage":{"input_tokens":2,"output_tokens":1}}}`)
	for _, chop := range []func(io.Reader) io.Reader{whole, iotest.OneByteReader} {
		if got, want := read(t, http.StatusSwitchingProtocols, text, chop), []Reply{{"g", 5, 0, 0}, {"", 2, 0, 1}}; !slices.Equal(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

// Each piece is read before the next is written, so one that was held back would hang the test.
func TestNothingIsHeldBack(t *testing.T) {
	for _, coding := range []string{"", "gzip"} {
		from, to := io.Pipe()
		ctx, cancel := context.WithCancel(t.Context())
		response, l := trip(ctx, t, &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Encoding": {coding}}, Body: from})
		var wire bytes.Buffer
		zipper := gzip.NewWriter(&wire)
		for _, piece := range []string{"da", `ta: {"usage":{"input_t`, `okens":3}`, "}\n"} {
			sent := []byte(piece)
			if coding != "" {
				_, err := zipper.Write(sent)
				if err = errors.Join(err, zipper.Flush()); err != nil {
					t.Fatal(err)
				}
				sent = bytes.Clone(wire.Next(wire.Len()))
			}
			go func() { _, _ = to.Write(sent) }()
			got := make([]byte, len(piece))
			if _, err := io.ReadFull(response.Body, got); err != nil || string(got) != piece {
				t.Fatalf("%q came as %q, %v", piece, got, err)
			}
		}
		if l.grown != 3 || response.Header.Get("Content-Encoding") != "" {
			t.Errorf("%d tokens so far, and the headers %v", l.grown, response.Header)
		}
		cancel() // nobody closes the body
		if <-l.closed; !slices.Equal(l.replies, []Reply{{Input: 3}}) {
			t.Errorf("got %+v", l.replies)
		}
		response.Body.Close()
	}
}

func TestWhatSpends(t *testing.T) {
	for request, want := range map[string]bool{
		"POST /v1/messages?beta=true": true, "POST /backend-api/codex/responses": true, "POST /v1/chat/completions": true,
		"POST /v1beta/models/m:streamGenerateContent?alt=sse": true, "POST /v1/messages/count_tokens": false,
		"GET /v1/responses": false, "POST /channels/1/messages": false,
	} {
		method, path, _ := strings.Cut(request, " ")
		if Spends(httptest.NewRequestWithContext(t.Context(), method, path, nil)) != want {
			t.Errorf("%s: want %t", request, want)
		}
	}
}

func FuzzPiecesDoNotMatter(f *testing.F) {
	for _, c := range replies {
		f.Add(c.text[:min(len(c.text), 1000)])
	}
	f.Add(frame(0x81, `{"usage":{"input_tokens":2}}`))
	f.Fuzz(func(t *testing.T, text string) {
		for _, status := range []int{http.StatusOK, http.StatusSwitchingProtocols} {
			if a, b := read(t, status, text, whole), read(t, status, text, iotest.OneByteReader); !slices.Equal(a, b) {
				t.Errorf("%+v whole, and %+v by the byte", a, b)
			}
		}
	})
}
