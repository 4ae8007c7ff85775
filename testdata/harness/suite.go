package harness

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// A column of the manual's table says yes, no or something else of each lock.
type column map[string]string

// RunBackends runs the scripts in dir on every set-up, and holds each to its
// column of the table in page. The scripts have three more commands:
//
//	backend        puts the script on the set-up, and comes first
//	enforces LOCK… fails unless the column says yes to each
//	table          fails unless stdout, from doctor --json, agrees with the column
//
// and the condition [enforces:LOCK].
func (r *Rig) RunBackends(t *testing.T, dir, page string) {
	t.Helper()
	table := readTable(t, page)
	checkEveryLockIsTried(t, dir, table)
	for _, u := range setups() {
		if u.needsRoot && os.Getuid() != 0 {
			continue
		}
		t.Run("on-"+u.name, func(t *testing.T) {
			says := table[u.column]
			if says == nil {
				t.Fatalf("%s has no column %q", page, u.column)
			}
			apply := u.prepare(t, r)
			params := testscript.Params{Dir: dir, Setup: r.setUp, Cmds: commands(), RequireUniqueNames: true, Condition: says.condition}
			for name, c := range map[string]command{
				"backend":  {"", 0, false, func(s *script, _ []string) { apply(s) }},
				"enforces": {"LOCK...", 1, false, says.enforces},
				"table":    {"", 0, false, says.agrees},
			} {
				params.Cmds[name] = c.bind(name)
			}
			params.Deadline, _ = t.Deadline()
			testscript.RunT(terse{t}, params)
		})
	}
}

// readTable returns the columns of the table whose first heading is Lock.
func readTable(t *testing.T, page string) map[string]column {
	t.Helper()
	text, err := os.ReadFile(page)
	rows := regexp.MustCompile(`(?m)^\| Lock \|.*\n(\|.*\n)+`).Find(text)
	if err != nil || rows == nil {
		t.Fatalf("%s has no table of locks: %v", page, err)
	}
	table := map[string]column{}
	var headings []string
	for row := range strings.Lines(strings.ReplaceAll(string(rows), "`", "")) {
		cells := strings.Split(strings.Trim(row, "| \n"), " | ")
		if headings == nil {
			headings = cells
		} else if len(cells) > 1 {
			for i, heading := range headings[1:] {
				if table[heading] == nil {
					table[heading] = column{}
				}
				table[heading][cells[0]] = cells[i+1]
			}
		}
	}
	return table
}

func checkEveryLockIsTried(t *testing.T, dir string, table map[string]column) {
	t.Helper()
	scripts, _ := filepath.Glob(filepath.Join(dir, "*.txtar")) // the pattern is sound
	var tried []string
	for _, script := range scripts {
		text, err := os.ReadFile(script)
		if err != nil {
			t.Fatal(err)
		}
		for _, claim := range regexp.MustCompile(`(?m)^(?:enforces |\[!?enforces:)([a-z -]+)`).FindAllSubmatch(text, -1) {
			tried = append(tried, strings.Fields(string(claim[1]))...)
		}
	}
	for lock := range table["docker"] {
		if !slices.Contains(tried, lock) {
			t.Errorf("no script in %s tries %s", dir, lock)
		}
	}
}

func (c column) condition(text string) (bool, error) {
	lock, ok := strings.CutPrefix(text, "enforces:")
	if !ok || c[lock] == "" {
		return false, fmt.Errorf("there is no condition %q", text)
	}
	return c[lock] != "no", nil
}

func (c column) enforces(s *script, locks []string) {
	for _, lock := range locks {
		if c[lock] != "yes" {
			s.Fatalf("the table says %q of %s", c[lock], lock)
		}
	}
}

func (c column) agrees(s *script, _ []string) {
	var diagnosis struct {
		Backends []struct {
			Checks []struct{ Name, Result string }
		}
	}
	s.Check(json.Unmarshal([]byte(s.ReadFile("stdout")), &diagnosis))
	locks := 0
	for _, check := range diagnosis.Backends[0].Checks {
		says, isLock := c[check.Name]
		if isLock {
			locks++
		} else if check.Name != "stage" && check.Name != "pause" {
			s.Fatalf("the table has no row %s", check.Name)
		}
		if want := map[string]string{"yes": "proved", "": "proved", "no": "lacking"}[says]; want != "" && check.Result != want {
			s.Fatalf("%s is %s, but the table says %q", check.Name, check.Result, says)
		}
	}
	if locks != len(c) {
		s.Fatalf("doctor checks %d locks, and the table has %d", locks, len(c))
	}
}
