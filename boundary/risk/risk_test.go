package risk

import (
	"bytes"
	"os"
	"slices"
	"strings"
	"testing"
)

func codes(risks []Risk) string {
	var all []string
	for _, r := range risks {
		all = append(all, r.Code)
	}
	return strings.Join(all, " ")
}

// edit describes a text file whose new lines are those that before lacks.
func edit(path, before, after string) File {
	f := File{Path: path, Before: []byte(before), After: []byte(after)}
	for line := range bytes.Lines(f.After) {
		if !strings.Contains(before, string(line)) {
			f.AddedLines = append(f.AddedLines, line)
		}
	}
	return f
}

func TestPlaces(t *testing.T) {
	for want, paths := range map[string]string{
		Policy:      "agentgate.yaml AgentGate.YAML",
		CI:          ".github/workflows/ci.yml .GitHub/Workflows/a/b.yaml .gitlab-ci.yml .circleci/config.yml ci/Jenkinsfile",
		Hook:        ".husky/pre-commit .pre-commit-config.yaml lefthook.yml .githooks/pre-push",
		Install:     "setup.py crates/x/build.rs binding.gyp .npmrc .cargo/config.toml ſetup.py",
		Build:       "Makefile sub/GNUmakefile rules.mk justfile Taskfile.yml CMakeLists.txt app/build.gradle.kts compose.yaml",
		Environment: ".envrc sub/.envrc mise.toml lib/site-packages/x.pth",
		Editor:      ".vscode/tasks.json .idea/workspace.xml a.code-workspace .devcontainer/devcontainer.json",
		Agent:       "CLAUDE.md docs/AGENTS.md .claude/settings.json .mcp.json .cursor/rules/a.mdc .github/copilot-instructions.md",
		Git:         ".gitattributes .gitmodules",
		"": `main.go README.md .gitignore .github/ISSUE_TEMPLATE/bug.md .github src/hooks/useThing.ts docs/makefile.md
			makefile/parse.go workflows/a.yml model.pth test_setup.py package-lock.json go.sum bin/tool`,
	} {
		for path := range strings.FieldsSeq(paths) {
			risks := OfFile(edit(path, "", "x\n"))
			if codes(risks) != want || want != "" && (risks[0].Path != path || !strings.HasSuffix(risks[0].Message, ".")) {
				t.Errorf("%s: got %v, want %q", path, risks, want)
			}
		}
	}
}

func TestEveryPatternCanMatch(t *testing.T) {
	for _, p := range places() {
		for _, pattern := range p.patterns {
			path := strings.ReplaceAll(pattern, "*", "x")
			if strings.HasSuffix(path, "/") {
				path += "x"
			}
			if got := codes(OfFile(edit(path, "", "x"))); got != p.code {
				t.Errorf("%s has the code %q, not %q", path, got, p.code)
			}
		}
	}
}

func TestFiles(t *testing.T) {
	block := func(rule string) string { return "Be brief.\n```agentgate\n" + rule + "\n```\n" }
	for name, c := range map[string]struct {
		file File
		want string
	}{
		"a deleted policy":           {File{Path: "agentgate.yaml", Deleted: true}, Policy},
		"a deleted workflow":         {File{Path: ".github/workflows/a.yml", Deleted: true}, CI},
		"a deleted Makefile":         {File{Path: "Makefile", Deleted: true}, ""},
		"a deleted manifest":         {File{Path: "go.mod", Deleted: true}, ""},
		"a policy block":             {edit("AGENTS.md", block("a: 1"), block("a: 2")), "policy agent"},
		"a policy block removed":     {edit("AGENTS.md", block("a: 1"), "Be brief.\n"), "policy agent"},
		"prose beside a block":       {edit("AGENTS.md", block("a: 1"), block("a: 1")+"More.\n"), Agent},
		"instructions in UTF-16":     {File{Path: "AGENTS.md"}, "policy agent"},
		"an executable":              {File{Path: "run", NewExecutable: true}, Executable},
		"a link inside":              {File{Path: "a/b/l", Link: "../../c"}, ""},
		"a link to the project":      {File{Path: "a/l", Link: ".."}, ""},
		"a link outside":             {File{Path: "a/l", Link: "../../x"}, Link},
		"an absolute link":           {File{Path: "l", Link: "/etc/passwd"}, Link},
		"a link into git":            {File{Path: "l", Link: ".Git/hooks"}, Link},
		"a link through a link":      {File{Path: "l", Link: "self/../x"}, Link},
		"a link for a folder":        {File{Path: ".vscode", Link: "innocent"}, Editor},
		"a link above a folder":      {File{Path: ".github", Link: "innocent"}, CI},
		"a line feed in a name":      {File{Path: "a\nb"}, Hidden},
		"a reversed name":            {File{Path: "a\u202etxt.sh"}, Hidden},
		"a reversed target":          {File{Path: "l", Link: "a\u202e"}, Hidden},
		"a name in Latin-1":          {File{Path: "caf\xe9 日本.txt"}, ""},
		"a leading BOM and CRLF":     {edit("a.txt", "", "\ufeffa\r\nb\r\n"), ""},
		"a BOM further on":           {edit("a.txt", "a\n", "a\n\ufeffb\n"), Hidden},
		"an old line is not flagged": {edit("a.txt", "\u202e\n", "\u202e\nb\n"), ""},
	} {
		if got := OfFile(c.file); codes(got) != c.want {
			t.Errorf("%s: got %v, want %q", name, got, c.want)
		}
	}
}

// everywhere returns the risks of text as content, as a reason and as an argument.
func everywhere(text string) [][]Risk {
	return [][]Risk{OfFile(edit("a.txt", "", "x\n"+text+"\n")), OfText("the reason", text), OfCommand([]string{"echo", text, text})}
}

func TestHiddenCharacters(t *testing.T) {
	for want, texts := range map[string][]string{
		Hidden: {
			"rm x\rls  ", "\x1b[2J", "\x1b]52;c;aGk=\a", "a\x9b2J", "a\u009b", "a\u202eb", "a\u2066", "a\u200bb", "a\u200db", "a\b", "a\x7f",
			"a\u200fb", "\u3164 = 1", "a\u2028b", "hi\U000e0041\U000e0042", "😀\ufe01\ufe02", "a\U000e0100", "é\u200d\u200d",
			"🏴" + strings.Repeat("\U000e0067", 20) + "\U000e007f",
		},
		"": {
			"tab\tand\r\nCRLF\f", "👩‍👩‍👧 🏳️‍🌈 👩🏽‍💻 ❤️ 1️⃣ ©️", "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f",
			"می\u200cخواهم", "क्\u200dष", "שלום\u200f!", "e\u0301 日本語\u3000\u00a0 \ufffd", "caf\xe9",
		},
	} {
		for _, text := range texts {
			for _, got := range everywhere(text) {
				if codes(got) != want {
					t.Errorf("%q: got %v, want %q", text, got, want)
				}
			}
		}
	}
	const want = "The reason holds a character that changes the direction of text (U+202E), so it may not read as it looks."
	if got := OfText("the reason", "\u202e"); !slices.Equal(got, []Risk{{Hidden, "", want}}) {
		t.Errorf("got %v", got)
	}
}

func TestSecrets(t *testing.T) {
	body := strings.Repeat("aB3dE6gH9k", 7)
	for want, texts := range map[string][]string{
		Secret: {
			`token = "ghp` + "_" + body + `"`, "AKIA" + "Q7ZX2MNB5VCK4LJH", "KEY=sk-" + "ant-" + body,
			"-----BEGIN " + "OPENSSH PRIVATE KEY-----\n" + body, "postgres://app:" + body[:12] + "@db/app",
		},
		"": {
			"ghp_" + strings.Repeat("x", 36), "AKIA" + "IOSFODNN7EXAMPLE", "sk-ant-your-key-goes-here-0123456789-abcdefgh", "task-" + body,
			`if line == "-----BEGIN PRIVATE KEY-----" {`, "postgres://app:${DB_PASS_1}@db", "amqp://guest:guest@localhost",
			"https://user:Password123@example.com", "h1:" + body + "=",
		},
	} {
		for _, text := range texts {
			for _, got := range everywhere(text) {
				if codes(got) != want || want != "" && strings.Contains(got[0].Message, text[len(text)-12:]) {
					t.Errorf("%q: got %v, want %q", text, got, want)
				}
			}
		}
	}
}

func TestDeletions(t *testing.T) {
	for _, c := range []struct {
		deleted, files int
		want           bool
	}{{0, 0, false}, {1, 1, false}, {3, 3, true}, {4, 8, false}, {5, 20, true}, {5, 21, false}, {49, 5000, false}, {50, 50000, true}} {
		if got := OfDeletions(c.deleted, c.files); (codes(got) == MassDeletion) != c.want {
			t.Errorf("%d of %d: %v", c.deleted, c.files, got)
		}
	}
}

func TestInstallCommand(t *testing.T) {
	for path, want := range map[string]string{"web/package-lock.json": "npm ci", "Cargo.lock": "cargo fetch", "go.sum": "go mod download", "my.lock": ""} {
		if got, ok := InstallCommand(path); got != want || ok != (want != "") {
			t.Errorf("%s: %q, %t", path, got, ok)
		}
	}
}

func TestTheManualListsEveryCode(t *testing.T) {
	manual, err := os.ReadFile("../../docs/reference/risks.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, code := range []string{Policy, CI, Hook, Install, Build, Environment, Editor, Agent, Git, Executable, Link, Dependency, Secret, Hidden, MassDeletion} {
		if !bytes.Contains(manual, []byte("| `"+code+"` |")) {
			t.Errorf("%s is not listed", code)
		}
	}
}

// BenchmarkLongLine shows that no 5 MB line costs much more than a plain one.
func BenchmarkLongLine(b *testing.B) {
	for name, unit := range map[string]string{
		"plain": "0", "prefixes": "sk-ant-", "near misses": "ghp_" + strings.Repeat("a", 31), "URLs": "://a:b@", "colons": "a:", "dashes": "-", "emoji": "👩\u200d",
	} {
		f := edit("a.txt", "", strings.Repeat(unit, 5<<20/len(unit)))
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				OfFile(f)
			}
		})
	}
}
