package redact

import (
	"strings"
	"unicode"
)

// NamesSecret reports whether a variable or a setting is called as if it held a
// secret, as API_KEY and accessToken are.
func NamesSecret(name string) bool {
	var words strings.Builder
	var last rune
	for _, r := range name {
		if unicode.IsLower(last) && unicode.IsUpper(r) {
			words.WriteByte('_')
		}
		words.WriteRune(r)
		last = r
	}
	return looksSecret(words.String())
}
