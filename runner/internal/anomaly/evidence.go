package anomaly

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// An alert shows this many pieces of evidence, of this many bytes each.
const (
	shownPieces = 8
	shownBytes  = 200
)

// some returns the first pieces of evidence, and says how many of the total are left out.
func some(pieces []string, total int) (shown []string) {
	for _, piece := range pieces[:min(len(pieces), shownPieces)] {
		shown = append(shown, brief(piece))
	}
	if total > len(shown) {
		shown = append(shown, fmt.Sprintf("and %d more", total-len(shown)))
	}
	return shown
}

func brief(text string) string {
	if len(text) <= shownBytes {
		return text
	}
	end := shownBytes
	for end > shownBytes-utf8.UTFMax && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end] + "…"
}

// line joins a command's words so that it is plain where each ends.
func line(args []string) string {
	var words []string
	size := 0
	for _, arg := range args {
		if arg = brief(arg); arg == "" || strings.ContainsAny(arg, " \t\n\"'") {
			arg = strconv.Quote(arg)
		}
		words = append(words, arg)
		if size += len(arg) + 1; size > shownBytes+1 {
			break
		}
	}
	return brief(strings.Join(words, " "))
}
