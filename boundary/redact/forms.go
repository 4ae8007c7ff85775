package redact

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"html"
	"net/url"
	"slices"
	"strings"
)

// Shortest is the least length of a value that is masked wherever it appears.
// A shorter one would match ordinary words, and the masks would give it away.
const Shortest = 6

// forms returns a secret as it is, and as a URL, JSON, HTML, hex or base64 would hold it.
func forms(secret string) (all [][]byte) {
	if len(secret) < Shortest {
		return nil
	}
	texts := []string{
		secret, url.QueryEscape(secret), url.PathEscape(secret), html.EscapeString(secret), hex.EncodeToString([]byte(secret)),
		inJSON(secret, false), inJSON(secret, true), strings.ReplaceAll(inJSON(secret, false), "/", `\/`),
	}
	for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
		texts = append(texts, encoding.EncodeToString([]byte(secret)))
		// In a longer text, such as user:password, it starts at any of three
		// offsets. The digits at its edges also depend on its neighbours.
		for offset := range 3 {
			digits := encoding.EncodeToString(append(make([]byte, offset), secret...))
			texts = append(texts, digits[(offset*8+5)/6:(offset+len(secret))*8/6])
		}
	}
	slices.Sort(texts)
	for _, text := range slices.Compact(texts) {
		all = append(all, []byte(text))
	}
	return all
}

func inJSON(text string, escapeHTML bool) string {
	var quoted bytes.Buffer
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(escapeHTML)
	_ = encoder.Encode(text) // a string always has an encoding
	return quoted.String()[1 : quoted.Len()-len("\"\n")]
}
