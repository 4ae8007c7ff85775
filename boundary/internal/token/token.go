// Package token knows secrets by their looks: the tokens of well-known services,
// private keys and passwords in URLs.
//
// It examines one position at a time and looks a bounded distance ahead, so a
// scan takes linear time and works on a stream.
package token

import (
	"bytes"
	"sync"
)

// An Alphabet is a set of bytes that a token's body is made of.
type Alphabet int

// The alphabets.
const (
	alphanumeric Alphabet = iota
	urlSafe
	dotted
	armour // base64 over many lines, perhaps in a string literal
	// Alphabets counts them.
	Alphabets
)

// Has reports whether b is in the alphabet.
func (a Alphabet) Has(b byte) bool {
	switch b {
	case '-', '_':
		return a == urlSafe || a == dotted
	case '.':
		return a == dotted
	case '+', '/', '=', '\\', '"', '\n', '\r', '\t', ' ':
		return a == armour
	}
	return 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || '0' <= b && b <= '9'
}

// A Shape is a prefix and then a body, which goes on while its alphabet does.
type Shape struct {
	// Name is a noun phrase, such as "a GitHub token".
	Name   string
	Prefix string
	Body   Alphabet
	// Least is the length of the shortest body.
	Least int
	// startsWord is set for a prefix that is common inside other words.
	startsWord bool
}

var shapes = sync.OnceValue(func() *[256][]Shape {
	var byFirst [256][]Shape
	add := func(s Shape, prefixes ...string) {
		for _, s.Prefix = range prefixes {
			byFirst[s.Prefix[0]] = append(byFirst[s.Prefix[0]], s)
		}
	}
	add(Shape{Name: "a GitHub token", Least: 36}, "ghp_", "gho_", "ghu_", "ghs_", "ghr_")
	add(Shape{Name: "a GitHub token", Body: urlSafe, Least: 60}, "github_pat_")
	add(Shape{Name: "a GitLab token", Body: dotted, Least: 20}, "glpat-", "glrt-", "gldt-")
	add(Shape{Name: "an AWS access key", Least: 16, startsWord: true}, "AKIA", "ASIA")
	add(Shape{Name: "a Google API key", Body: urlSafe, Least: 35, startsWord: true}, "AIza")
	add(Shape{Name: "a Google token", Body: dotted, Least: 28}, "ya29.", "GOCSPX-")
	add(Shape{Name: "an Anthropic key", Body: urlSafe, Least: 32}, "sk-ant-")
	add(Shape{Name: "an OpenAI key", Body: urlSafe, Least: 32}, "sk-proj-", "sk-svcacct-", "sk-admin-")
	add(Shape{Name: "an API key", Least: 32, startsWord: true}, "sk-")
	add(Shape{Name: "a Slack token", Body: urlSafe, Least: 24}, "xoxb-", "xoxp-", "xoxa-", "xoxs-", "xapp-")
	add(Shape{Name: "a Stripe key", Least: 24}, "sk_live_", "rk_live_")
	add(Shape{Name: "an npm token", Least: 36}, "npm_")
	add(Shape{Name: "a PyPI token", Body: urlSafe, Least: 50}, "pypi-AgE")
	add(Shape{Name: "a Hugging Face token", Least: 34, startsWord: true}, "hf_")
	add(Shape{Name: "a Docker token", Body: urlSafe, Least: 27}, "dckr_pat_")
	add(Shape{Name: "a Vault token", Body: urlSafe, Least: 24, startsWord: true}, "hvs.")
	add(Shape{Name: "an age key", Least: 58}, "AGE-SECRET-KEY-1")
	add(Shape{Name: "a JSON web token", Body: dotted, Least: 60}, "eyJhbGciOi", "eyJ0eXAiOi", "eyJraWQiOi")
	for _, kind := range []string{"", "RSA ", "EC ", "DSA ", "OPENSSH ", "ENCRYPTED "} {
		add(Shape{Name: "a private key", Body: armour, Least: 60}, "-----BEGIN "+kind+"PRIVATE KEY-----")
	}
	add(Shape{Name: "a private key", Body: armour, Least: 60}, "-----BEGIN PGP PRIVATE KEY BLOCK-----")
	return &byFirst
})

// Prefixes returns what tokens start with. None is shorter than two bytes.
func Prefixes() (prefixes []string) {
	for _, candidates := range shapes() {
		for _, s := range candidates {
			prefixes = append(prefixes, s.Prefix)
		}
	}
	return prefixes
}

// At returns the shape of the token that starts at text[i], if one does.
// undecided is set if that could change when more text follows.
func At(text []byte, i int) (found *Shape, undecided bool) {
	rest, candidates := text[i:], shapes()[text[i]]
	for n := range candidates {
		s := &candidates[n]
		have := min(len(rest), len(s.Prefix))
		if string(rest[:have]) != s.Prefix[:have] || s.startsWord && inWord(text[:i]) {
			continue
		}
		want := len(s.Prefix) + s.Least
		switch end := s.End(rest[:min(len(rest), want)], have); end {
		case want:
			return s, undecided
		case len(rest):
			undecided = true
		}
	}
	return nil, undecided
}

// End returns where a body that goes on at text[i] ends.
func (s *Shape) End(text []byte, i int) int {
	for i < len(text) && s.Body.Has(text[i]) {
		i++
	}
	return i
}

// inWord reports whether before ends in a letter or digit, other than the last
// of an escape such as \n or a colour's.
func inWord(before []byte) bool {
	n := len(before)
	if n == 0 || !alphanumeric.Has(before[n-1]) || n > 1 && before[n-2] == '\\' {
		return false
	}
	return before[n-1] != 'm' || !bytes.HasSuffix(bytes.TrimRight(before[max(0, n-32):n-1], "0123456789;"), []byte("\x1b["))
}
