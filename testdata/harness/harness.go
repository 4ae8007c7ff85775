// Package harness runs end-to-end scripts against the real binary and a real
// Docker engine. It adds commands to testscript; docs/testing.md lists them.
//
// A script starts in $WORK/project, with a HOME and an AGENTGATE_HOME of its
// own. At its end its supervisor is stopped, and it fails if it has left a
// container, a volume, a journal that does not verify, a data race or a panic.
package harness

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

// patience bounds every wait. It is long, as only a failing script spends it.
const patience = 4 * time.Minute

// A Rig is what all scripts share: the binary and the engine.
type Rig struct {
	checkout string
	bin      string // the folder that holds the binary
	engine   *engine
	fleet    fleet
	goRoot   string
	// stores gives the folders of the servers that keep secrets, as a PATH.
	stores func() (string, error)
}

// New builds the binary, with the race detector if the test has it, and finds
// the engine. The current folder must be the top of the checkout.
func New(t *testing.T) *Rig {
	t.Helper()
	checkout, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	r := &Rig{checkout: checkout, bin: t.TempDir()}
	r.stores = sync.OnceValues(func() (string, error) { return findStores(checkout) })
	if r.engine, err = connect(t.Context(), usualEndpoint()); err != nil {
		t.Fatalf("%v\nhint: `make check` starts an engine if none runs", err)
	}
	t.Cleanup(func() {
		r.engine.api.Close()
		if err := r.fleet.stop(checkout); err != nil {
			t.Error(err)
		}
	})
	r.goRoot = strings.TrimSpace(output(t, exec.Command("go", "env", "GOROOT")))
	output(t, r.build())
	// One script runs the binary as another user.
	for _, dir := range []string{r.bin, filepath.Dir(r.bin)} {
		if err := os.Chmod(dir, 0o755); err != nil {
			t.Fatal(err)
		}
	}
	return r
}

func (r *Rig) build() *exec.Cmd {
	binary := filepath.Join(r.bin, "agentgate")
	if given := os.Getenv("AGENTGATE_TEST_BINARY"); given != "" {
		return exec.Command("cp", given, binary)
	}
	cmd := exec.Command("go", "build", "-tags", "crashpoints", "-ldflags", "-w", "-o", binary)
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		cmd.Args = append(cmd.Args, "-race")
	} else {
		cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	}
	return cmd
}

func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return string(out)
}

// Run runs each script in dir as a parallel subtest.
func (r *Rig) Run(t *testing.T, dir string) {
	t.Helper()
	params := testscript.Params{
		Dir:                dir,
		Setup:              r.setUp,
		Cmds:               commands(),
		RequireUniqueNames: true,
	}
	params.Deadline, _ = t.Deadline()
	testscript.RunT(terse{t}, params)
}

// terse keeps a passing script's transcript out of `go test -v`.
type terse struct{ *testing.T }

func (t terse) Verbose() bool { return os.Getenv("AGENTGATE_TEST_TRANSCRIPT") != "" }

func (t terse) Run(name string, f func(testscript.T)) {
	t.T.Run(name, func(t *testing.T) { f(terse{t}) })
}

func commands() map[string]func(*testscript.TestScript, bool, []string) {
	table := map[string]func(*testscript.TestScript, bool, []string){}
	for name, c := range map[string]command{
		"guarded":   {"TOKEN", 1, false, (*script).guarded},
		"nowhere":   {"SECRET", 1, false, (*script).nowhere},
		"fill":      {"FILE...", 1, false, (*script).fill},
		"store":     {"postgres|vault|minio|keyring", 1, false, (*script).store},
		"agentgate": {"ARG...", 0, false, (*script).agentgate},
		"exits":     {"CODE PROGRAM ARG...", 2, false, (*script).exits},
		"until":     {"PATTERN PROGRAM ARG...", 2, true, (*script).until},
		"json":      {"PATH PATTERN", 2, true, (*script).json},
		"capture":   {"VARIABLE PATTERN", 2, false, (*script).capture},
		"inert":     {"", 0, false, (*script).inert},
		"put":       {"FILE TEXT", 2, false, (*script).put},
		"holds":     {"FILE TEXT", 2, false, (*script).holds},
		"mode":      {"FILE OCTAL", 2, false, (*script).mode},
		"repo":      {"", 0, false, (*script).repo},
		"start":     {"NAME PROGRAM ARG...", 2, false, (*script).start},
		"feed":      {"NAME TEXT", 2, false, (*script).feed},
		"signal":    {"NAME SIGNAL", 2, false, (*script).signal},
		"ends":      {"NAME CODE", 2, false, (*script).ends},
		"terminal":  {"NAME COLUMNSxROWS", 2, false, (*script).terminal},
		"type":      {"NAME LINE", 2, false, (*script).typeLine},
		"press":     {"NAME KEY...", 2, false, (*script).press},
		"decide":    {"NAME KEY", 2, false, (*script).decide},
		"screen":    {"NAME PATTERN", 2, true, (*script).screen},
		"resize":    {"NAME COLUMNSxROWS", 2, false, (*script).resize},
		"tmux":      {"ARG...", 1, false, (*script).tmux},
		"sandboxes": {"COUNT", 1, false, (*script).sandboxes},
		"busybox":   {"", 0, false, (*script).busybox},
		"registry":  {"USER:PASSWORD", 1, false, (*script).registry},
		"engine":    {"start|kill", 1, false, (*script).ownEngine},
		"reach":     {engineKinds, 1, false, (*script).reachEngine},
		"link":      {"up|down|silent|drops-after BYTES|carried-under BYTES", 1, false, (*script).link},
		"host":      {"PROGRAM ARG...", 1, false, (*script).host},
		"examples":  {"PAGE", 1, false, (*script).examples},
		"oauth":     {"HOST...", 1, false, (*script).oauth},
		"toolweb":   {"TOKEN", 1, false, (*script).toolweb},
		"mcp":       {"", 0, false, (*script).mcp},
		"agents":    {"", 0, false, (*script).agents},
		"model":     {"KEY SCRIPT [NAME]", 2, false, (*script).model},
		"listen":    {"", 0, false, (*script).listen},
		"web":       {"[FILE...]", 0, false, (*script).web},
		"ordinary":  {"", 0, false, (*script).ordinary},
	} {
		table[name] = c.bind(name)
	}
	return table
}

type command struct {
	usage     string
	least     int // arguments
	negatable bool
	run       func(s *script, args []string)
}

func (c command) bind(name string) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if len(args) < c.least || negated && !c.negatable {
			ts.Fatalf("usage: %s %s", name, c.usage)
		}
		s := ts.Value(scriptKey{}).(*script)
		s.TestScript, s.negated = ts, negated
		s.noteHome(ts.Getenv("AGENTGATE_HOME"))
		c.run(s, args)
	}
}
