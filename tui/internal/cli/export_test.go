package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agentgate/store"
)

func TestExportFormats(t *testing.T) {
	tr := newTrial(t)
	recordTask(t, tr.home)
	tr.command(t, "log", "--json")
	logged := tr.out.String()
	if code := tr.command(t, "export"); code != 0 || tr.out.String() != logged {
		t.Errorf("exit %d, and not what log --json prints: %s%s", code, &tr.out, &tr.errors)
	}
	dir, _ := tr.Getwd()
	for file, want := range map[string]string{"a.jsonl": `"seq":6`, "a.cast": `"o", "é\u000d\n"`, "a.md": "- **p1** `denied` `change`: `Add a greeting`"} {
		code := tr.command(t, "export", "greet", "-o", file)
		text, _ := os.ReadFile(filepath.Join(dir, file))
		if code != 0 || tr.out.Len() > 0 || !strings.Contains(string(text), want) {
			t.Errorf("%s: exit %d: %s%s", file, code, text, &tr.errors)
		}
		if file == "a.cast" {
			expectEscaped(t, strings.ReplaceAll(string(text), `\\`, `\`))
		}
		for line := range strings.Lines(string(text)) {
			if file != "a.md" && !json.Valid([]byte(line)) {
				t.Errorf("%s holds %s", file, line)
			}
		}
		if info, err := os.Stat(filepath.Join(dir, file)); err != nil || info.Mode() != 0o600 {
			t.Errorf("%s: %v, %v", file, info, err)
		}
	}
}

func TestExportThatFailsReplacesNothing(t *testing.T) {
	tr := newTrial(t)
	recordTask(t, tr.home)
	dir, _ := tr.Getwd()
	if err := os.WriteFile(filepath.Join(dir, "kept"), []byte(strings.Repeat("not a journal", 4000)), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		line string
		code int
		want string
	}{
		{"--format pdf", 2, "jsonl, asciicast, markdown"},
		{"--format asciicast", 2, "is of one task"},
		{"--output=", 2, "--output is empty"},
		{"-o " + filepath.Join(tr.home, store.FileName), 2, "would be replaced"},
		{"--journal kept -o kept", 2, "would be replaced"},
		{"--journal kept -o new.jsonl", 4, "damaged"},
		{"t9 -o kept", 1, "not found"},
		{"-o missing/a.md", 1, "cannot write missing/a.md: no such file"},
		{"--format jsonl -o /dev/full", 1, "no space left"},
	} {
		code := tr.command(t, strings.Fields("export "+test.line)...)
		if code != test.code || !strings.Contains(tr.errors.String(), test.want) || !strings.Contains(tr.errors.String(), "\nhint: ") {
			t.Errorf("%s: exit %d: %s", test.line, code, &tr.errors)
		}
	}
	if text, _ := os.ReadFile(filepath.Join(dir, "kept")); len(text) != 13*4000 {
		t.Errorf("the file has %d bytes", len(text))
	}
	if left, _ := os.ReadDir(dir); len(left) != 1 {
		t.Errorf("the folder holds %v", left)
	}
}
