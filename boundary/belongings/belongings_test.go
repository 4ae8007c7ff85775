package belongings

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"agentgate/boundary/policy"
)

const madeUpToken = "ghp_" + "Zq8xW3vN5tR7yU1iO9pA2sD4fG6hJ0kLmC3b"

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// userWith makes a home. A content that starts with -> is a link's target.
func userWith(t *testing.T, agent string, files map[string]string) User {
	home := filepath.Join(resolved(t.TempDir()), "h[o]me")
	for name, content := range files {
		name = filepath.Join(home, name)
		check(t, os.MkdirAll(filepath.Dir(name), 0o755))
		if target, ok := strings.CutPrefix(content, "->"); ok {
			check(t, os.Symlink(strings.Replace(target, "~", home, 1), name))
		} else {
			check(t, os.WriteFile(name, []byte(content), 0o644))
		}
	}
	profile, err := policy.OpenAgent(home, agent)
	check(t, err)
	return User{Agent: profile, Env: []string{"HOME=" + home}, Project: home + "/my.project", SettingsDir: home + "/state", Hidden: []string{home + "/state"}}
}

func contents(b Bundle) map[string]string {
	all := map[string]string{}
	for _, item := range b.Items {
		for _, f := range item.Files {
			all[filepath.Join(item.Path, f.Path)] = string(f.Data)
		}
	}
	return all
}

func wantLeft(t *testing.T, left []Left, want ...string) {
	t.Helper()
	for _, text := range want {
		if !strings.Contains(fmt.Sprint(left), text) {
			t.Errorf("%q is not among %v", text, left)
		}
	}
	if len(left) != len(want) {
		t.Errorf("%d are left, and not %d: %v", len(left), len(want), left)
	}
}

func TestSettingsLieBeneathAProfiles(t *testing.T) {
	u := userWith(t, "gemini", map[string]string{
		".gemini/settings.json": `{"ui": {"theme": "mine", "tips": true}, "tools": 1, "own": [1]}`, ".gemini/GEMINI.md": "mine",
	})
	items := u.Gather().Items
	got, err := items[0].Beneath(`{"ui": {"tips": false}, "tools": {"a": 2}}`)
	if want := `{"own":[1],"tools":{"a":2},"ui":{"theme":"mine","tips":false}}`; strings.Join(strings.Fields(got), "") != want {
		t.Errorf("got %s and %v, want %s", got, err, want)
	}
	if _, err := items[0].Beneath("{"); err == nil {
		t.Error("half a file was joined")
	}
	if got, err := items[1].Beneath("theirs"); got != "theirs" {
		t.Errorf("a text became %q, %v", got, err)
	}
}

func TestLinks(t *testing.T) {
	u := userWith(t, "claude", map[string]string{
		"dotfiles/rules": "mine", "src/skill/SKILL.md": "skill", "private.txt": "private", ".ssh/config": "private", "state/x": "private",
		".claude/.credentials.json": "private", "my.project/secrets/x": "private", "my.project/commands/ok.md": "ok",
		".claude/CLAUDE.md":           "->../dotfiles/rules",
		".claude/skills/a":            "->~/src/skill",
		"src/skill/same.md":           "->SKILL.md",
		"src/skill/out.md":            "->~/private.txt",
		"src/skill/loop":              "->.",
		"src/skill/.env":              "private",
		"src/skill/.git/config":       "private",
		".claude/skills/gone":         "->nowhere",
		".claude/skills/home":         "->~",
		".claude/skills/ssh":          "->~/.ssh",
		".claude/skills/state":        "->~/state",
		".claude/skills/never":        "->~/my.project/secrets/x",
		".claude/login.md":            "->.credentials.json",
		".claude/commands":            "->~/my.project/commands",
		"my.project/commands/plan.md": "->~/private.txt",
	})
	var err error
	u.Rules, err = policy.Compile(policy.Source{Name: "p.yaml", Text: []byte(`files: {never: ["secrets/**"]}`)}, policy.Options{})
	check(t, err)
	check(t, syscall.Mkfifo(filepath.Join(u.folder(), "skills/pipe"), 0o600))
	b := u.Gather()
	if got, want := fmt.Sprint(contents(b)), "map[.claude/CLAUDE.md:mine .claude/commands/ok.md:ok .claude/skills/a/SKILL.md:skill .claude/skills/a/same.md:skill]"; got != want {
		t.Errorf("got %s", got)
	}
	wantLeft(t, b.Left, "out.md  it is a link that leads out", "loop  it is a link to a folder that holds it", ".env  its name", "gone  it is a link that leads nowhere",
		"home  it is a link to a folder that holds your home", "ssh  it is a link into", "state  it is a link to what no task", "never  it is a link to a file of the project",
		"login.md  its name", "plan.md  it is a link that leads out", "pipe  it is neither")
}

func TestASkillThatIsTooLargeLeavesRoomForOthers(t *testing.T) {
	u := userWith(t, "claude", map[string]string{".claude/skills/a/SKILL.md": "a", ".claude/skills/a/data/big": "", ".claude/skills/b/SKILL.md": "b"})
	check(t, os.Truncate(filepath.Join(u.folder(), "skills/a/data/big"), mostBytes+1))
	b := u.Gather()
	if got := fmt.Sprint(contents(b)); got != "map[.claude/skills/b/SKILL.md:b]" {
		t.Errorf("got %s", got)
	}
	wantLeft(t, b.Left, "skills/a  it does not fit")
}

func TestCredentialsAndWhatUndoesTheProfileStay(t *testing.T) {
	u := userWith(t, "claude", map[string]string{
		"moved/CLAUDE.md": "Use " + madeUpToken + ".", ".claude/CLAUDE.md": "not this one",
		"moved/settings.json": "\ufeff" + `{"model": "claude-sonnet-4-5-20250929", "apiKeyHelper": "private", "hooks": {"Stop": []},` + "\r\n" + `
			"env": {"EDITOR": "vi", "ANTHROPIC_API_KEY": "private", "ANTHROPIC_BASE_URL": "private", "DISABLE_AUTOUPDATER": "private", "https_proxy": "private",
				"DB": "postgres://me:private@db.example.com", "ODD": "private0a1b2c3d4e5f6a7b8c9d", "CLAUDE_CODE_MAX_OUTPUT_TOKENS": "32000", "DB_PASSWORD": 12345678},
			"permissions": {"defaultMode": "private", "deny": ["WebFetch", "Bash(login --password private)"], "allow": ["Bash(curl -u me:private *)"]},
			"later": [{"token_limit": 9, "accessToken": "private", "headers": {"X": "private"}}]}`,
	})
	u.Env = append(u.Env, "CLAUDE_CONFIG_DIR="+u.getenv("HOME")+"/moved")
	b := u.Gather()
	got := contents(b)
	want := `{"env":{"CLAUDE_CODE_MAX_OUTPUT_TOKENS":"32000","EDITOR":"vi"},"later":[{"token_limit":9}],"model":"claude-sonnet-4-5-20250929","permissions":{"deny":["WebFetch"]}}`
	if text := strings.Join(strings.Fields(got[".claude/settings.json"]), ""); text != want || got[".claude/CLAUDE.md"] != "Use [redacted]." {
		t.Errorf("got %v", got)
	}
	wantLeft(t, b.Left, "apiKeyHelper", "hooks", "env.ANTHROPIC_API_KEY it looks like", "BASE_URL", "AUTOUPDATER", "https_proxy", "env.DB", "env.ODD",
		"defaultMode", "permissions.allow", "some of permissions.deny", "env.DB_PASSWORD", "later.accessToken", "later.headers", "a GitHub token it is masked")
}

func TestSettingsThatDoNotParse(t *testing.T) {
	u := userWith(t, "codex", map[string]string{".codex/config.toml": "\nkey = private", ".codex/AGENTS.md": "mine", ".codex/skills/.system/x": "its own"})
	b := u.Gather()
	_, left := u.Servers()
	wantLeft(t, append(b.Left, left...), "config.toml  line 2 is not valid TOML", "its MCP servers line 2")
	if got := fmt.Sprint(contents(b)); got != "map[.codex/AGENTS.md:mine]" {
		t.Errorf("got %s", got)
	}
}

func TestServersOfEachAgentBecomePolicy(t *testing.T) {
	for agent, files := range map[string]map[string]string{
		"claude": {".claude.json": `{"mcpServers": {"my notes": {"command": "notes", "args": ["${FLAG:--v}"], "env": {"A": "1", "TOKEN": "private"}}},
			"projects": {"PROJECT": {"mcpServers": {"web": {"type": "http", "url": "https://example.com/mcp", "headers": {"Authorization": "Bearer private"}}}},
				"/other": {"mcpServers": {"other": {"command": "x"}}}}}`},
		"codex": {".codex/config.toml": `model = "m"
			mcp_servers."my notes" = {command = "notes", args = ["-v"], env = {A = "1", TOKEN = "private"}}
			mcp_servers.web = {url = "https://example.com/mcp", bearer_token_env_var = "WEB"}
			mcp_servers.off = {command = "x", enabled = false}`},
		"gemini": {".gemini/settings.json": `{"mcpServers": {"my notes": {"command": "notes", "args": ["-v"], "env": {"A": "1", "TOKEN": "private"}},
			"web": {"httpUrl": "https://example.com/mcp", "headers": {"Authorization": "Bearer private", "Accept": "*/*"}}}}`},
		"opencode": {".config/opencode/opencode.jsonc": `{"mcp": { // mine
			"my notes": {"type": "local", "command": ["notes", "-v"], "environment": {"A": "1", "TOKEN": "private"}},
			"web": {"type": "remote", "url": "https://example.com/mcp", "headers": {"Authorization": "Bearer private"}},}}`},
	} {
		u := userWith(t, agent, files)
		for name, text := range files {
			check(t, os.WriteFile(filepath.Join(u.getenv("HOME"), name), []byte(strings.ReplaceAll(text, "PROJECT", u.Project)), 0o644))
		}
		rules, err := policy.Compile(policy.Source{}, policy.Options{})
		check(t, err)
		servers, left := u.Servers()
		wantLeft(t, left)
		for _, s := range servers {
			check(t, s.Remember(true))
			rules, err = rules.WithServers(s.File)
			check(t, err)
		}
		want := "[{my_notes [notes -v]  [A=1] [] [mcp-my_notes-1] true 5m0s false} {web [] https://example.com/mcp [] [] [mcp-web-1] false 5m0s false}]"
		if got := fmt.Sprint(rules.ToolServers()); got != want {
			t.Errorf("%s: got %s", agent, got)
		}
		if all := fmt.Sprint(contents(u.Gather()), rules.Summary(), string(servers[0].entry), string(servers[1].entry)); strings.Contains(all, "private") {
			t.Errorf("%s: a secret is in %s", agent, all)
		}
	}
}

func TestAnswersAreRemembered(t *testing.T) {
	const others = `"flag": {"command": "x", "args": ["--api-key", "private"]}, "query": {"url": "https://example.com/?token=private"},
		"old": {"type": "sse", "url": "https://example.com"}, "odd": 3`
	u := userWith(t, "claude", map[string]string{".claude.json": `{"mcpServers": {"a": {"command": "a"}, ` + others + `}}`})
	only := func(want Answer) Server {
		t.Helper()
		servers, left := u.Servers()
		wantLeft(t, left, "flag its arguments", "query its URL", "not sse", "odd it has neither")
		if len(servers) != 1 || servers[0].Answer != want {
			t.Fatalf("got %+v, want the answer %d", servers, want)
		}
		return servers[0]
	}
	check(t, only(Unasked).Remember(true))
	check(t, os.WriteFile(only(Brought).File, []byte("edited"), 0o600))
	check(t, only(Brought).Remember(false))
	check(t, only(Declined).Remember(true))
	if text, _ := os.ReadFile(only(Brought).File); !slices.Equal(text, []byte("edited")) {
		t.Errorf("the edit became %q", text)
	}
	check(t, os.WriteFile(u.getenv("HOME")+"/.claude.json", []byte(`{"mcpServers": {"a": {"command": "b"}, `+others+`}}`), 0o600))
	only(Unasked)
}
