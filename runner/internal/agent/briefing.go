package agent

import (
	"strings"
	"unicode"

	"agentgate/boundary/policy"
)

const briefing = `# This is an agentgate sandbox

You work on a copy of the project. Nothing reaches the real one, the network or the operator's machine until policy or the operator says yes.

- Edit and test freely. The operator reviews your changes when you finish, so do not commit or push them.
- A program or a host that policy holds waits for the operator. Let it wait, and give it no time-out.
- To run a command outside, call the agentgate tool ` + "`request`, or run `agentgate request --reason 'WHY' -- COMMAND`" + `. Say why in a sentence.
- For a review in the middle of your work, call ` + "`propose`, or run `agentgate propose -m 'WHAT'`" + `.
- A denial comes with a reason. Follow it, and do not look for a way round.
- Keys here are placeholders, which work as they are. ` + policy.OperatorHost + ` is the operator's machine.

Policy for this task:

`

// Briefing tells an agent where it is, what it may do, and how to ask.
func Briefing(rules *policy.Policy) string {
	const longest = 300
	text := briefing
	for _, line := range rules.Summary() {
		if what, _, _ := strings.Cut(line, ":"); what == "agent" || what == "credential" || what == "env" {
			continue
		}
		if runes := []rune(line); len(runes) > longest {
			line = string(runes[:longest]) + "…"
		}
		text += "- " + strings.Join(strings.FieldsFunc(line, unicode.IsControl), " ") + "\n"
	}
	return text
}
