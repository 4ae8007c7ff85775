package credential

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"testing"

	"agentgate/boundary/redact"
)

// Whatever a token endpoint says, the expiry can be saved with the login.
func FuzzGrant(f *testing.F) {
	f.Add([]byte(`{"access_token": "a", "expires_in": "1e9"}`))
	f.Add([]byte(`{"access_token": "a.eyJleHAiOjE5MDAwMDAwMDB9.c"}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		if g, err := parseGrant(body); err == nil {
			if _, err := json.Marshal(g.expiry()); err != nil || g.Access == "" {
				t.Errorf("%q reads as %+v: %v", body, g, err)
			}
		}
	})
}

// Masking changes nothing of a stream that holds no secret, and never its length.
func FuzzFrames(f *testing.F) {
	const secret = "made-up-Zq8xW3vN5tR7"
	secrets := redact.Exact{}.With(secret)
	f.Add([]byte("\x81\x14" + secret + "\x82\x7e\x00\x01a\x82\x7f\x00\x00\x00\x00\x00\x00\x00\x01b"))
	f.Fuzz(func(t *testing.T, sent []byte) {
		got, err := io.ReadAll(&frames{from: bufio.NewReader(bytes.NewReader(sent)), secrets: secrets})
		if err != nil || len(got) != len(sent) || secrets.String(string(sent)) == string(sent) && !bytes.Equal(got, sent) {
			t.Errorf("%q became %q, %v", sent, got, err)
		}
	})
}
