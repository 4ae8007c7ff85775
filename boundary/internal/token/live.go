package token

import "bytes"

// LiveAt is [At] and [PasswordAt] for a whole text, without what is plainly an
// example. It returns the length of what starts at text[i], and its kind if it
// could be real.
func LiveAt(text []byte, i int) (kind string, length int) {
	if n, _ := PasswordAt(text, i); n >= 8 && !bytes.ContainsAny(text[i:i+n], "${}()[]*") && Random(text[i:i+n], 7) {
		return "a password in a URL", n
	}
	shape, _ := At(text, i)
	if shape == nil {
		return "", 0
	}
	start := i + len(shape.Prefix)
	end := shape.End(text, start)
	if Random(text[start:end], 9) {
		kind = shape.Name
	}
	return kind, end - i
}

// Random tells a secret from a placeholder: it has enough distinct bytes, is
// more than a word in one case, and does not call itself an example.
func Random(body []byte, distinct int) bool {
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
