package conversation

import (
	"strings"
	"unicode"
)

// A Message is text for an agent that is safe to type, and short enough for one argument.
type Message string

// NewMessage replaces control characters, as a file's name could end a paste and
// go on as keys.
func NewMessage(text string) Message {
	const longest = 100 << 10
	text = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
	if len(text) > longest {
		text = strings.ToValidUTF8(text[:longest], "") + "\n[This is cut short. All of it is in the file that $AGENTGATE_NOTICES names.]"
	}
	return Message(text)
}

// Keys returns what puts the message into an agent's input box, short of Enter.
// For an agent that does not take pastes it is one line.
func (m Message) Keys(paste bool) []byte {
	if paste {
		return []byte(pasteStart + m + pasteEnd)
	}
	return []byte(strings.Join(strings.Fields(string(m)), " "))
}

// In reports whether a prompt that the agent took holds the message's first line.
func (m Message) In(prompt string) bool {
	first, _, _ := strings.Cut(string(m), "\n")
	return first != "" && strings.Contains(prompt, strings.TrimSpace(first))
}
