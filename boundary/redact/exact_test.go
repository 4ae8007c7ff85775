package redact

import (
	"bytes"
	"encoding/base64"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

const known = "s3cr3t/V+alue&9"

func sieved(t *testing.T, r io.Reader) string {
	t.Helper()
	out, err := io.ReadAll(Exact{}.With(known, "ue&9-overlaps").Reader(r))
	if err != nil {
		t.Fatal(err)
	}
	return string(out)
}

func TestExactKeepsTheLengthHoweverTheStreamIsCut(t *testing.T) {
	for text, want := range map[string]string{
		"a " + known + " b":            "a [redacted]***** b",
		known + known:                  "[redacted]*****[redacted]*****",
		"s3cr3t/V+alue& " + github:     "s3cr3t/V+alue& " + github,
		"?k=s3cr3t%2FV%2Balue%269":     "?k=[redacted]***********",
		`"s3cr3t/V+alue\u00269"`:       `"[redacted]**********"`,
		`s3cr3t\/V+alue&9 and s3cr3t/`: "[redacted]****** and s3cr3t/",
	} {
		for _, r := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text)), iotest.DataErrReader(strings.NewReader(text))} {
			if got := sieved(t, r); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		}
	}
	if got := sieved(t, iotest.OneByteReader(strings.NewReader(known+"-overlaps"))); strings.Trim(strings.ReplaceAll(got, Mask, ""), "*") != "" {
		t.Errorf("two that overlap gave %q", got)
	}
}

func TestBase64IsMaskedAtEveryOffset(t *testing.T) {
	m := new(Masker)
	m.Learn("it", known)
	for _, user := range []string{"", "a:", "ab:", "abc:"} {
		for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
			text := encoding.EncodeToString([]byte(user + known + "!"))
			middle := text[len(text)/2-3 : len(text)/2+3]
			if strings.Contains(sieved(t, strings.NewReader(text)), middle) || strings.Contains(m.String(text), middle) {
				t.Errorf("%q is left in %q", middle, text)
			}
		}
	}
}

func TestADownloadPassesUnchanged(t *testing.T) {
	data := make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{1}).Read(data)
	data = slices.Concat(data, []byte(pem+aws+known[:len(known)-1]))
	if sieved(t, iotest.HalfReader(bytes.NewReader(data))) != string(data) {
		t.Error("it was changed")
	}
}

func TestAStreamThatBreaksOffGivesNoStartOfASecret(t *testing.T) {
	broken := errors.New("broken")
	got, err := io.ReadAll(Exact{}.With(known).Reader(io.MultiReader(strings.NewReader("a "+known[:9]), iotest.ErrReader(broken))))
	if string(got) != "a " || !errors.Is(err, broken) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAnOpenWriterLearns(t *testing.T) {
	var out strings.Builder
	m := FromEnv(nil)
	w := m.Writer(&out)
	m.Learn("it", known)
	if _, err := io.WriteString(w, "a "+known+"\n"); err != nil || out.String() != "a "+Mask+"\n" {
		t.Errorf("got %q, %v", out.String(), err)
	}
}

func TestFind(t *testing.T) {
	m := FromEnv([]string{"MODE_KEY=production", "API_TOKEN=q8Zr41-mmT0x"}, Email)
	text := "production ada@example.com AKIA" + "IOSFODNN7EXAMPLE q8Zr41-mmT0x " + github + " postgres://a:Xk29fjq0Lm@db"
	var got []string
	for _, f := range m.Find([]byte(text)) {
		got = append(got, f.What+"="+text[f.Start:f.End])
	}
	if want := []string{"the value of API_TOKEN=q8Zr41-mmT0x", "a GitHub token=" + github, "a password in a URL=Xk29fjq0Lm"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestPersonalData(t *testing.T) {
	m := FromEnv(nil, Email, Phone, Card, IBAN, SSN)
	for text, want := range map[string]string{
		"to ada.l+x@mail.example.com.":                "to #.",
		`{"a":"x\nbo@example.org"}`:                   `{"a":"x\n#"}`,
		"+44 20 7946 0958, (202) 555-0143":            "#, #",
		"4111 1111 1111 1111 4111111111111111 ":       "# # ",
		"GB82 WEST 1234 5698 7654 32 OK":              "# OK",
		"078-05-1120":                                 "#",
		"4111111111111112 GB83WEST12345698765432":     "",
		"react@18.2.0 a@b 2030-01-02 +12, 1700000000": "",
	} {
		if want = strings.ReplaceAll(want, "#", Mask); want == "" {
			want = text
		}
		var out strings.Builder
		w := m.Writer(&out)
		if _, err := io.Copy(w, iotest.OneByteReader(strings.NewReader(text))); err != nil || w.Close() != nil {
			t.Fatal(err)
		}
		if out.String() != want || m.String(text) != want {
			t.Errorf("%q gave %q in bytes and %q whole, want %q", text, out.String(), m.String(text), want)
		}
	}
	if text := "ada@example.com 078-05-1120"; FromEnv(nil).String(text) != text {
		t.Error("personal data was masked unasked")
	}
}

func BenchmarkMasking(b *testing.B) {
	text := bytes.Repeat([]byte("func (s *server) handle(w http.ResponseWriter) { log.Print(\"a line of ordinary output\") }\n"), 10_000)
	masker, exact := FromEnv(env), Exact{}.With(known)
	for name, run := range map[string]func(){
		"writer": func() { _, _ = masker.Writer(io.Discard).Write(text) },
		"find":   func() { masker.Find(text) },
		"exact":  func() { _, _ = io.Copy(io.Discard, exact.Reader(bytes.NewReader(text))) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.SetBytes(int64(len(text))); b.Loop(); {
				run()
			}
		})
	}
}
