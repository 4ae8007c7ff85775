package review

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"agentgate/runner"
	"agentgate/store"
	"agentgate/tui/internal/console/theme"
	"agentgate/tui/internal/safe"
)

var update = flag.Bool("update", false, "rewrite the golden frames")

const fetchBefore = `package shop

import "net/http"

// Fetch returns the catalogue.
func Fetch(url string) (*http.Response, error) {
	return http.Get(url)
}

// Currency is what prices are in.
const Currency = "EUR"

// Pages is how many pages are fetched at once.
const Pages = 4

func label() string {
	return "商品\tcatalogue"
}
`

// everyForm is a change with one of each form of file.
func (d *desk) everyForm() store.Proposal {
	fetchAfter := strings.NewReplacer(
		"\treturn http.Get(url)\n", "\tresponse, err := http.Get(url)\n\tif err != nil {\n\t\treturn http.Get(url) // once more, since the first call after a deployment often meets a closed connection\n\t}\n\treturn response, nil\n",
		"catalogue\"", "catalogue 🛒\"").Replace(fetchBefore)
	mode := d.file("bin/run", "go run .\n", "go run .\n")
	mode.After.Mode = 0o755
	renamed := d.file("shop/list.go", "package shop\n", "package shop\n")
	renamed.Status, renamed.From = store.Renamed, "shop/index.go"
	p := changeOf(
		store.File{Path: "CLAUDE.md", Status: store.Added, Form: store.FormLink, After: store.Entry{Link: "AGENTS.md"}},
		d.file("Makefile", "test:\n\tgo test ./...\n", "test:\n\tgo test -race ./..."),
		mode,
		d.file("dos.txt", "a\r\n", "a\n"),
		store.File{Path: "logo.png", Status: store.Modified, Form: store.FormBinary, Before: d.put("\x00old"), After: d.put(strings.Repeat("\x00", 3000))},
		d.file("shop/fetch.go", fetchBefore, fetchAfter), renamed)
	p.Reason = p.Title + "\n\nThe first call after a deployment fails."
	p.Risks = []store.Risk{{Code: "build", Path: "Makefile", Message: "A build tool runs the commands in this on your machine."}}
	p.Omitted = []store.Omission{{Path: "dist/", Why: store.OmittedIgnored, Count: 3}}
	return p
}

// nasty is what a task might send to take over the terminal.
const nasty = "rm x\rls  \x1b[2J\x1b]52;c;eA==\a\u009b\x9b\u202e日本e\u0301\t\n."

var scenes = map[string]func(d *desk){
	"change": func(d *desk) { d.open(d.everyForm(), 100, 30) },
	"selection": func(d *desk) {
		d.open(d.everyForm(), 100, 30).press("/").typeIn("once").press("enter space c").typeIn("Back off first").press("enter")
	},
	"files":   func(d *desk) { d.open(d.everyForm(), 100, 30).press("tab j j") },
	"confirm": func(d *desk) { d.open(d.everyForm(), 100, 30).press("y") },
	"preview": func(d *desk) { d.open(d.everyForm(), 100, 30).m.SetFocus(false) },
	"summary": func(d *desk) {
		d.outlook = runner.Outlook{Moved: "you are now on release", Conflicts: []runner.Clash{{Path: "shop/fetch.go", Line: 7, Why: "you edited it"}}}
		d.outlook.Checks = []runner.Check{{Name: "test"}}
		d.open(d.everyForm(), 100, 30).press("x i")
	},
	"decided": func(d *desk) {
		d.create(d.everyForm(), 100, 30)
		d.open(d.decided(store.Decision{
			State: store.Approved, Reason: "no emoji", Selection: store.Selection{{Path: "shop/fetch.go", Hunks: []int{1}}},
			Comments: []store.Comment{{Path: "shop/fetch.go", Line: 21, Text: "Not in a label"}},
		}, store.Operator("ada")), 100, 30).press("G")
	},
	"command": func(d *desk) {
		p := commandOf("git", "push", "--force", "origin", "retry fetches")
		p.Reason, p.Command.Unseen = "Publish the branch", []store.Text{"shop/fetch.go"}
		p.Risks = []store.Risk{{Code: "force", Message: "A forced push can drop others' commits."}}
		d.open(p, 100, 30).press("n").typeIn("why not yet")
	},
	"outcome": func(d *desk) {
		d.create(commandOf("git", "push"), 100, 30)
		p := d.decided(store.Decision{State: store.Approved, Withhold: true}, store.Operator("ada"))
		p.Outcome = &store.Outcome{Proposal: p.ID, ExitCode: new(1), Stderr: d.put("rejected\n").Content}
		d.open(p, 100, 30).press("G")
	},
	"exec":           func(d *desk) { d.open(execOf("terraform apply *"), 100, 30).press("P") },
	"action":         func(d *desk) { d.open(actionOf("add the table of orders", 2), 100, 30) },
	"disclosure":     func(d *desk) { d.open(disclosureOf("key=[redacted] rest"), 100, 30) },
	"hostile-action": func(d *desk) { d.open(actionOf(nasty, 1), 100, 30).press("G") },
	"hostile-secret": func(d *desk) { d.open(disclosureOf(nasty), 100, 30) },
	"network": func(d *desk) {
		p := execOf("GET packages.example.com:443", "GET files.example.com:443")
		p.Kind, p.Exec, p.Parts, p.Title, p.Rule = store.KindNetwork, nil, nil, "downloads from the project's package registries", "network.default: ask (preset default)"
		p.Network = &store.Network{Destination: store.Destination{Host: "packages.example.com", Port: 443, Method: "GET", Path: "/lib"}, Query: nasty, Covers: store.ExtentRegistries}
		d.open(p, 100, 30).press("y")
	},
	"tool-call": func(d *desk) {
		d.open(toolCallOf(`{"labels":["bug"],"repo":"acme/shop","title":"Retry the first call"}`), 100, 30)
	},
	"tool-change": func(d *desk) { d.open(toolChangeOf(), 100, 30) },
	"hostile-tool": func(d *desk) {
		p := toolCallOf(nasty)
		p.Tool.Server, p.Tool.URL, p.Tool.Call.Name, p.Tool.Call.Description = nasty, nasty, nasty, nasty
		d.open(p, 100, 30)
	},
	"hostile-change": func(d *desk) {
		p := changeOf(d.file(nasty, "", nasty))
		p.Title, p.Reason, p.Origin.Branch = nasty, nasty+nasty, nasty
		p.Risks = []store.Risk{{Path: nasty, Message: nasty}, {Message: nasty}}
		p.Omitted, p.NewFolders = []store.Omission{{Path: nasty, Why: nasty}}, []store.Text{nasty}
		d.outlook = runner.Outlook{Moved: nasty, Checks: []runner.Check{{Name: nasty}}}
		d.open(p, 100, 30)
	},
	"hostile-command": func(d *desk) {
		p := commandOf(nasty, nasty)
		p.Title, p.Reason, p.Rule, p.Risks = nasty, nasty, nasty, []store.Risk{{Message: nasty}}
		d.open(p, 100, 30)
	},
}

func TestGoldenFrames(t *testing.T) {
	for name, set := range scenes {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			set(d)
			var frames strings.Builder
			for _, size := range [][2]int{{40, 10}, {80, 30}, {120, 30}, {200, 50}} {
				d.resize(size[0], size[1])
				fmt.Fprintf(&frames, "%d×%d\n%s\n", size[0], size[1], d.screen())
			}
			golden := filepath.Join("testdata", name+".golden")
			if *update {
				if err := os.WriteFile(golden, []byte(frames.String()), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			if want, err := os.ReadFile(golden); err != nil || string(want) != frames.String() {
				t.Errorf("differs from %s (%v); if this is right, run with -update:\n%s", golden, err, frames.String())
			}
		})
	}
}

func TestEveryFrameFitsAndHoldsOnlyText(t *testing.T) {
	styles := regexp.MustCompile("\x1b\\[[0-9;]*m")
	sizes := [][2]int{{1, 1}, {7, 3}, {20, 5}, {40, 4}, {84, 28}, {85, 16}, {139, 15}, {140, 20}, {160, 11}}
	for i := range 9 {
		sizes = append(sizes, [2]int{40 + 20*i - i%2, 10 + 5*i})
	}
	for name, set := range scenes {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			set(d)
			for i, size := range sizes {
				d.resize(size[0], size[1])
				if strings.HasPrefix(name, "hostile") {
					d.press([]string{"i", "tab", "y", "esc", "w", "c", "esc"}[i%7])
				}
				lines := strings.Split(styles.ReplaceAllString(d.m.View(), ""), "\n")
				if len(lines) != size[1] {
					t.Fatalf("%v has %d lines:\n%s", size, len(lines), d.screen())
				}
				for _, line := range lines {
					if theme.Width(line) != size[0] || safe.Line(line) != line {
						t.Fatalf("%v has the line %q, of width %d", size, line, theme.Width(line))
					}
				}
			}
		})
	}
}

func TestEscapesStandOut(t *testing.T) {
	d := newDesk(t).open(commandOf("printf", "a\u202eb"), 100, 30)
	if escape := d.m.theme.Escape.Render(`\u202e`); strings.Count(d.m.View(), escape) < 3 {
		t.Errorf("title, command and argument do not each have %q in %q", escape, d.m.View())
	}
	d = newDesk(t).open(commandOf("printf", `a\n`), 100, 30).shows(`'a\n'`)
	if strings.Contains(d.m.View(), d.m.theme.Escape.Render(`\n`)) {
		t.Error("a backslash that was typed is drawn as an escape")
	}
}
