package agent

import (
	"strings"
	"testing"

	"agentgate/boundary/policy"
)

func TestContinueKeepsTheFlagsThatStillHold(t *testing.T) {
	profile, err := policy.OpenAgent(t.TempDir(), "claude")
	if err != nil {
		t.Fatal(err)
	}
	l := Launch{Agent: profile, Values: map[string]string{}}
	first := Read(profile, strings.Fields("claude --model big -p begin --effort=low --verbose -- --agent x"))
	if l.Converses(first, true) || !l.Converses(Request{Prompt: "begin"}, true) || l.Converses(Request{Other: []string{"sh"}}, true) {
		t.Error("only the agent itself, on a terminal and without --print, waits for more")
	}
	got := strings.Join(l.Continue("claude", first, "s1", "more", false), " ")
	if want := "--resume s1 --print --model big --effort=low -- more"; !strings.HasSuffix(got, want) {
		t.Errorf("the command is %q, want it to end %q", got, want)
	}
}
