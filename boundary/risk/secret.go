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
	for i := 0; i < len(text); {
		kind, n := token.LiveAt(text, i)
		if kind != "" {
			return kind
		}
		i += max(n, 1)
	}
	return ""
}
