package redact

import (
	"errors"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
)

// The tokens are put together here so that no scanner takes them for real.
var (
	body   = strings.Repeat("aB3dE6gH9", 4)
	github = "ghp" + "_" + body
	aws    = "AKIA" + "Q7ZX2MNB5VCK4LJH"
	pem    = "-----BEGIN " + "PRIVATE KEY-----\n" + body + body + "\n/AIza" + body + "+" + body + "==\n"
	env    = []string{
		"API_TOKEN=hunter2hunter", "PGPASSWORD=hunter2", "db_secret=ter-and-more", `ODD_KEY=a"b c&d`,
		"DATABASE_URL=postgres://app:s3cr%2Ft-x@db/app", "SHORT_TOKEN=abc", "USE_AUTH=false",
		"PWD=/home/ada", "SSH_AUTH_SOCK=/run/agent", "GIT_AUTHOR_NAME=Ada Lovelace", "KEYBOARD=dvorak", "TOKEN_FILE=/etc/token", "=", "",
	}
)

var cases = map[string]string{
	"a hunter2hunter b hunter2 c":      "a # b # c",
	"hunter2hunter-and-more!":          "#!", // two that overlap
	"hunter2hunter2":                   "#",
	"hunhunter2 hunter":                "hun# hunter",
	`a"b c&d a\"b c&d a%22b+c%26d`:     "# # #",
	"s3cr%2Ft-x s3cr/t-x":              "# #",
	"https://ada:p@ss@example.com/a@b": "https://ada:#@example.com/a@b",
	"redis://:x@cache":                 "redis://:#@cache",
	"token=" + github + "\n":           "token=#\n",
	github + body + body + ".":         "#.",
	github + github:                    "#",
	"\x1b[1;32m" + aws + "\x1b[0m":     "\x1b[1;32m#\x1b[0m",
	`"id\n` + aws + `"`:                `"id\n#"`,
	pem + "-----END PRIVATE KEY-----":  "#-----END PRIVATE KEY-----",
}

var harmless = []string{
	"abc false /home/ada /run/agent Ada Lovelace dvorak /etc/token",
	"http://localhost:8080/a@b git@example.com:a/b ssh://git@example.com:22 http://[::1]:80 a@b",
	"task-" + body + " ghp_short ASIAN npm_config_cache \xff\x00",
}

// masked writes text in pieces whose sizes next gives.
func masked(t *testing.T, text string, next func() int) string {
	t.Helper()
	var out strings.Builder
	w := FromEnv(env).Writer(&out)
	for text != "" {
		piece := text[:min(len(text), next())]
		if n, err := io.WriteString(w, piece); n != len(piece) || err != nil {
			t.Fatal(n, err)
		}
		text = text[len(piece):]
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestMasksAtEverySizeOfWrite(t *testing.T) {
	try := func(text, want string) {
		for size := 1; size <= len(text); size++ {
			if got := masked(t, text, func() int { return size }); got != want {
				t.Errorf("%q in writes of %d:\ngot  %q\nwant %q", text, size, got, want)
				return
			}
		}
	}
	for text, want := range cases {
		try(text, strings.ReplaceAll(want, "#", Mask))
	}
	for _, text := range harmless {
		try(text, text)
	}
}

func TestWritesNeverChangeTheResult(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"hunter2", "hun", "ter", "-and-more", "x://", "u", ":", "@", " ", "\n", "sk-", "ant-", "AKIA", body, github, pem, strings.Repeat("y", 255)}
	for range 300 {
		var text string
		for range 20 {
			text += pieces[random.IntN(len(pieces))]
		}
		got, want := masked(t, text, func() int { return 1 + random.IntN(40) }), FromEnv(env).String(text)
		if got != want || strings.Contains(got, "hunter2") || strings.Contains(got, github) {
			t.Fatalf("%q:\nin pieces %q\nat once   %q", text, got, want)
		}
	}
}

func TestHoldsBackOnlyWhatCouldStartASecret(t *testing.T) {
	for text, want := range map[string]string{
		"Continue? [y/n] ":      "Continue? [y/n] ",
		"one line\n":            "one line\n",
		"the hunt":              "the ",
		"ok ghp_12":             "ok ",
		"at https://ada":        "at https://ad", // "a" could start a"b c&d
		"at https://ada:pa":     "at https://ada:",
		"see " + github + body:  "see " + Mask,
		"at http://host:8080/x": "at http://host:8080/", // "x" could start a Slack token
	} {
		var out strings.Builder
		if _, err := io.WriteString(FromEnv(env).Writer(&out), text); err != nil || out.String() != want {
			t.Errorf("%q passed on %q, %v; want %q", text, out.String(), err, want)
		}
	}
}

func TestHoldsLittleOfAnyStream(t *testing.T) {
	for _, start := range []string{github, pem, "https://u:", "https://"} {
		w := FromEnv(env).Writer(io.Discard)
		if _, err := io.WriteString(w, start+strings.Repeat("z", 64<<10)); err != nil {
			t.Fatal(err)
		}
		if held := len(w.(*writer).text); held > 4<<10 {
			t.Errorf("after %q it holds %d bytes", start, held)
		}
	}
}

func TestReportsAFailedWrite(t *testing.T) {
	r, to := io.Pipe()
	r.Close()
	if _, err := io.WriteString(FromEnv(nil).Writer(to), "line\n"); !errors.Is(err, io.ErrClosedPipe) {
		t.Error(err)
	}
}
