package console

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agentgate/tui/internal/console/keys"
	"agentgate/tui/internal/console/settings"
)

const manual = "../../../docs/reference/console.md"

func readManual(t *testing.T) string {
	text, err := os.ReadFile(manual)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestManualListsTheKeyMap(t *testing.T) {
	const mark = "<!-- The rest is generated: go test ./tui/internal/console -run Manual -update -->\n"
	prose, _, _ := strings.Cut(readManual(t), mark)
	var tables strings.Builder
	for _, group := range keys.Default().Groups() {
		fmt.Fprintf(&tables, "\n### %s\n\n| Key | Action | What it does |\n|---|---|---|\n", group.Scope)
		for _, a := range group.Actions {
			fmt.Fprintf(&tables, "| `%s` | `%s` | %s |\n", strings.Join(keys.Names(*a.Binding), "` `"), a.Name, a.About)
		}
	}
	compare(t, manual, prose+mark+tables.String())
}

func TestManualHasSettingsThatLoad(t *testing.T) {
	_, example, _ := strings.Cut(readManual(t), "```yaml\n")
	example, _, _ = strings.Cut(example, "```")
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "console.yaml"), []byte(example), 0o600); err != nil {
		t.Fatal(err)
	}
	if s, err := settings.Load(dir); err != nil || keys.Name(s.Keys.Attached.Prefix) != "ctrl+a" {
		t.Errorf("the example does not load: %v", err)
	}
}
