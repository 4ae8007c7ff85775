package land

import (
	"fmt"
	"strings"
	"unicode"
)

// fullMessage returns the task's message, and the trailers in a last paragraph
// of their own. Git prints messages as they are, so control characters go.
func (c Commit) fullMessage() string {
	text := strings.Map(func(r rune) rune {
		switch {
		case r == '\r':
			return -1
		case r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp):
			return unicode.ReplacementChar
		}
		return r
	}, string(c.Message))
	if text = strings.TrimSpace(text); text == "" {
		text = fmt.Sprintf("Apply %s from task %s", c.Proposal, c.Task)
	}
	var b strings.Builder
	for line := range strings.SplitSeq(text, "\n") {
		if misleads(line) {
			b.WriteString("> ")
		}
		b.WriteString(strings.TrimRight(line, " \t") + "\n")
	}
	fmt.Fprintf(&b, "\nAgentgate-Task: %s\nAgentgate-Proposal: %s\nAgentgate-Digest: %s\n", c.Task, c.Proposal, c.Digest)
	return b.String()
}

// misleads reports whether a line would pass for one of our trailers, or would
// end the message for git, which then takes the lines above it for the trailers.
func misleads(line string) bool {
	key, _, isTrailer := strings.Cut(strings.ToLower(strings.TrimSpace(line)), ":")
	return isTrailer && strings.HasPrefix(key, "agentgate-") ||
		strings.HasPrefix(line, "---") || strings.Contains(line, "- >8 -")
}
