package agent

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"agentgate/boundary/policy"
)

func open(t *testing.T, name string) *policy.Agent {
	t.Helper()
	a, err := policy.OpenAgent(t.TempDir(), name)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func TestWordsAreAPromptUnlessTheyAreTheAgentsOwn(t *testing.T) {
	l := Launch{Agent: &policy.Agent{Name: "bot", Args: policy.AgentArgs{
		Always: []policy.Template{"-y"}, Terminal: []policy.Template{"--ask={{prompt}}"}, Piped: []policy.Template{"run", "{{prompt}}"}, Commands: []string{"run"},
	}}}
	for _, c := range []struct {
		command  []string
		terminal bool
		want     []string
	}{
		{[]string{"bot"}, true, []string{"/bot", "-y"}},
		{[]string{"bot"}, false, []string{"/bot", "-y", "run"}},
		{[]string{"bot", "fix", "it"}, true, []string{"/bot", "-y", "--ask=fix it"}},
		{[]string{"bot", "run the {{key}} -v"}, false, []string{"/bot", "-y", "run", "run the {{key}} -v"}},
		{[]string{"bot", "- one\n- two"}, false, []string{"/bot", "-y", "run", " - one\n- two"}},
		{[]string{"bot", "run", "it"}, false, []string{"/bot", "-y", "run", "it"}},
		{[]string{"bot", "it", "--fast"}, false, []string{"/bot", "-y", "it", "--fast"}},
		{[]string{"sh", "x"}, false, []string{"sh", "x"}},
	} {
		if got := l.Command("/bot", Read(l.Agent, c.command), c.terminal); !slices.Equal(got, c.want) {
			t.Errorf("%q: got %q", c.command, got)
		}
	}
}

func TestAKeyMayComeFromThePolicy(t *testing.T) {
	const text = "credentials: {llm: {from: {file: ~/key}, send: {to: example.com}, env: OPENAI_API_KEY}}"
	rules, err := policy.Compile(policy.Source{Name: "p.yaml", Text: []byte(text)}, policy.Options{Role: "reader"})
	if err != nil {
		t.Fatal(err)
	}
	r, err := Choose(open(t, "codex"), []string{"OPENAI_BASE_URL=https://llm.example.com/v1"}, rules)
	if want := "codex-key from the file ~/key, sent to llm.example.com/v1/**"; err != nil || r.Credential.String() != want {
		t.Errorf("got %v, %v", r.Credential, err)
	}
}

func TestGeminiRejectsAKeyWith400(t *testing.T) {
	rules, _ := policy.Compile(policy.Source{}, policy.Options{})
	r, err := Choose(open(t, "gemini"), []string{"GEMINI_API_KEY=made-up", "GOOGLE_GEMINI_BASE_URL=https://llm.example.com"}, rules)
	if err != nil {
		t.Fatal(err)
	}
	reply := &http.Response{StatusCode: http.StatusBadRequest}
	got := r.Refused(reply, []byte(`{"error": {"message": "Not\nvalid.", "details": [{"reason": "API_KEY_INVALID"}]}}`))
	if !got.Rejected || !strings.HasSuffix(got.Cause, "GEMINI_API_KEY with 400 Bad Request: Not valid") {
		t.Errorf("got %+v", got)
	}
	if got := r.Refused(reply, []byte("<html>")); got.Rejected {
		t.Errorf("got %+v", got)
	}
}
