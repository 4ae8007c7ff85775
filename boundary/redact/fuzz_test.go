package redact

import (
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func FuzzMasking(f *testing.F) {
	const secret = "made-up-Zq8xW3vN5tR7"
	masker, exact := FromEnv(nil, Email, Phone, Card, IBAN, SSN), Exact{}.With(secret)
	masker.Learn("a key", secret)
	f.Add("https://me:pass@a.example ghp_"+strings.Repeat("a1", 18), " a@b.example +44 20 7946 0958 123-45-6789", uint8(0))
	f.Add("4111 1111 1111 1111 GB82 WEST 1234 5698 7654 32 ", "-----BEGIN PRIVATE KEY-----\n", uint8(6))
	f.Fuzz(func(t *testing.T, before, after string, size uint8) {
		text := before + secret + after
		var pieces strings.Builder
		w := masker.Writer(&pieces)
		for piece := range slices.Chunk([]byte(text), int(size)+1) {
			_, _ = w.Write(piece)
		}
		w.Close()
		if whole := masker.String(text); whole != pieces.String() || strings.Contains(whole, secret) || len(masker.Find([]byte(text))) == 0 {
			t.Errorf("%q is %q whole, and %q in pieces", text, whole, pieces.String())
		}
		got, err := io.ReadAll(exact.Reader(iotest.OneByteReader(strings.NewReader(text))))
		if err != nil || len(got) != len(text) || strings.Contains(string(got), secret) {
			t.Errorf("%q became %q, %v", text, got, err)
		}
	})
}
