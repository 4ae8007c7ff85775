package token

import (
	"bytes"
	"strings"
)

const (
	longestUser     = 256
	longestPassword = 2048
	// Context is how far before a position [At] and [PasswordAt] may look.
	Context = len("://") + longestUser + len(":")
)

// PasswordAt returns the length of the password that starts at text[i], if that
// follows the "://user:" of a URL. undecided is set if the length could change
// when more text follows.
func PasswordAt(text []byte, i int) (length int, undecided bool) {
	if i == 0 || text[i-1] != ':' {
		return 0, false
	}
	user := i - 1
	for user > 0 && i-user <= longestUser && text[user-1] != ':' && inAuthority(text[user-1]) {
		user--
	}
	if !bytes.HasSuffix(text[:user], []byte("://")) {
		return 0, false
	}
	for n, b := range text[i:] {
		if n > longestPassword || !inAuthority(b) {
			return length, false
		}
		if b == '@' { // the last one ends the password
			length = n
		}
	}
	return length, true
}

func inAuthority(b byte) bool { return b > ' ' && strings.IndexByte("/?#\"'`<>\\", b) < 0 }
