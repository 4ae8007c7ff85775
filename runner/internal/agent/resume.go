package agent

import (
	"maps"
	"slices"
	"strings"
)

// Converses reports whether the agent, started for r, waits for the operator's
// next message after a turn.
func (l Launch) Converses(r Request, terminal bool) bool {
	return terminal && r.Other == nil && !slices.ContainsFunc(r.Args, func(word string) bool {
		flag, _, _ := strings.Cut(word, "=")
		return slices.Contains(l.Conversation.Batch, flag)
	})
}

// Continue returns the words that go on with the session that first began. The
// message may be empty if the agent is to be interactive.
func (l Launch) Continue(program string, first Request, session, message string, interactive bool) []string {
	l.Values = maps.Clone(l.Values)
	l.Values["session"] = session
	how := l.Conversation.Piped
	if interactive {
		how = l.Conversation.Terminal
	}
	words := l.Words(how, message)
	end := slices.Index(words, "--")
	if end < 0 {
		end = len(words)
	}
	return slices.Concat([]string{program}, l.Words(l.Args.Always, message), words[:end], l.kept(first.Args), words[end:])
}

// kept picks the flags that the profile keeps, with their values.
func (l Launch) kept(args []string) (words []string) {
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		switch flag, _, joined := strings.Cut(args[i], "="); {
		case !slices.Contains(l.Conversation.Keep, flag):
		case joined:
			words = append(words, args[i])
		case i+1 < len(args):
			i++
			words = append(words, flag, args[i])
		}
	}
	return words
}
