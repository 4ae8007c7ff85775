package risk

import (
	"bytes"
	"fmt"

	"agentgate/boundary/internal/token"
)

func joinLines(lines [][]byte) []byte { return bytes.Join(lines, []byte("\n")) }

// secretMessage names the first secret in text by its kind alone, or returns "".
func secretMessage(what string, text []byte) string {
	kind := findSecret(text)
	if kind == "" {
		return ""
	}
	return fmt.Sprintf("%s holds what looks like %s, which anyone who sees it could use.", what, kind)
}

func findSecret(text []byte) (kind string) {
	for i := 0; i < len(text); i++ {
		if n, _ := token.PasswordAt(text, i); n >= 8 && !bytes.ContainsAny(text[i:i+n], "${}()[]*") && random(text[i:i+n], 7) {
			return "a password in a URL"
		}
		if shape, _ := token.At(text, i); shape != nil {
			start := i + len(shape.Prefix)
			end := shape.End(text, start)
			if random(text[start:end], 9) {
				return shape.Name
			}
			i = end - 1
		}
	}
	return ""
}

// random tells a secret from a placeholder: it has enough distinct bytes, is
// more than a word in one case, and does not call itself an example.
func random(body []byte, distinct int) bool {
	var seen [256]bool
	var lower, upper, digit bool
	for _, b := range body {
		if !seen[b] {
			seen[b] = true
			distinct--
		}
		lower, upper, digit = lower || 'a' <= b && b <= 'z', upper || 'A' <= b && b <= 'Z', digit || '0' <= b && b <= '9'
	}
	// Only the start is searched, since a long key may hold such a word by chance.
	start := bytes.ToLower(body[:min(len(body), 64)])
	for _, word := range []string{"example", "xxxxxx", "passw", "placeholder", "redacted", "changeme", "your"} {
		if bytes.Contains(start, []byte(word)) {
			return false
		}
	}
	return distinct <= 0 && (lower && upper || digit && (lower || upper) || upper && len(body) == 16)
}
