package cli

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// authorsTrial works in the folder src of a git project that holds files.
func authorsTrial(t *testing.T, files map[string]string) (tr *trial, root string) {
	tr, root = newTrial(t), t.TempDir()
	files[".git/HEAD"], files["src/a.go"] = "ref: refs/heads/main\n", ""
	for name, text := range files {
		file := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	tr.Env = []string{"AGENTGATE_HOME=" + tr.home}
	tr.Getwd = func() (string, error) { return filepath.Join(root, "src"), nil }
	return tr, root
}

func (tr *trial) says(t *testing.T, code int, want string, args ...string) {
	t.Helper()
	if got := tr.command(t, args...); got != code || !strings.Contains(tr.out.String()+tr.errors.String(), want) {
		t.Errorf("%q: exit %d, stdout %q, stderr %q; want exit %d and %q", args, got, &tr.out, &tr.errors, code, want)
	}
}

func TestPolicyExplain(t *testing.T) {
	tr, root := authorsTrial(t, map[string]string{"agentgate.yaml": "files: {write: [src/**]}\nexec: {deny: [rm *]}"})
	if err := os.WriteFile(filepath.Join(tr.home, "boundary.yaml"), []byte("commands: {default: deny}"), 0o600); err != nil {
		t.Fatal(err)
	}
	for line, want := range map[string]string{
		"write a.go": "ask", "write ../a.go": "deny", "write .": "ask", "write " + root + "/src/b": "ask", "write a.go --role reader": "deny",
		"read ../.env": "deny", "read ../.env --policy none": "allow", "exec -- rm -r a": "deny", "exec -- echo ; rm": "allow", "command ls": "deny",
	} {
		var got struct{ Verdict, Rule string }
		code := tr.command(t, strings.Fields("policy explain --json "+line)...)
		if err := json.Unmarshal(tr.out.Bytes(), &got); err != nil || code != 0 || got.Verdict != want || got.Rule == "" {
			t.Errorf("%s: exit %d, %s%s", line, code, &tr.out, &tr.errors)
		}
	}
	tr.says(t, 0, `> deny   rm '\x1b[2J'`, "policy", "explain", "exec", "ls && rm '\x1b[2J'")
	tr.says(t, 2, `did you mean "read"`, "policy", "explain", "raed", "a")
	tr.says(t, 2, `did you mean "reader"`, "policy", "explain", "--role", "raeder", "read", "a")
	tr.says(t, 2, "nothing to judge", "policy", "explain", "read", "")
	tr.says(t, 2, "a kind and a subject", "policy", "explain", "read")
}

func TestPolicyCheckAndTest(t *testing.T) {
	tr, _ := authorsTrial(t, map[string]string{
		"AGENTS.md":      "# Notes\n```agentgate\nexec: {deny: [rm *], ask: [rm -r *]}\ntests:\n- {exec: rm a, expect: allow}\n```\n",
		"src/bad.yaml":   "version: 1\nlimits: {memroy: 1GiB}\n",
		"src/skill.yaml": "skills: {a: {from: a, digest: 'sha256:" + strings.Repeat("0", 64) + "'}}",
		"src/a/SKILL.md": "# A",
	})
	tr.says(t, 0, "AGENTS.md:3:28: warning:", "policy", "check")
	tr.says(t, 2, "bad.yaml:2:10: unknown key \"limits.memroy\"\nhint: did you mean \"memory\"", "policy", "check", "bad.yaml")
	tr.says(t, 0, "strict is valid", "policy", "check", "strict")
	tr.says(t, 1, "AGENTS.md:5: exec rm a: expected allow, got deny", "policy", "test")
	tr.says(t, 1, "no tests", "policy", "test", "default")
	tr.says(t, 0, "sha256:", "policy", "digest", "a")
	tr.says(t, 2, strings.TrimSpace(tr.out.String()), "policy", "check", "skill.yaml")
	tr.says(t, 0, `"$schema"`, "policy", "schema")
	tr.says(t, 2, "AGENTS.md", "init")
	if left, _ := os.ReadDir(tr.home); len(left) > 0 {
		t.Errorf("the home holds %v", left)
	}
}

func TestInitWritesOnceAtTheTop(t *testing.T) {
	tr, root := authorsTrial(t, map[string]string{"go.mod": ""})
	tr.says(t, 0, "agentgate.yaml for Go", "init")
	tr.says(t, 0, "2 tests passed", "policy", "test")
	file := filepath.Join(root, "agentgate.yaml")
	if err := os.WriteFile(file, []byte("# mine"), 0o600); err != nil {
		t.Fatal(err)
	}
	tr.says(t, 2, "has a policy already", "init")
	if text, _ := os.ReadFile(file); string(text) != "# mine" {
		t.Errorf("the policy is now %q", text)
	}
	tr.Env = append(tr.Env, "HOME="+root)
	tr.says(t, 2, "cannot be a project", "init", "-C", root)
}
