package harness

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

type scriptKey struct{}

// A script is the state of one running script.
type script struct {
	*testscript.TestScript
	negated bool // whether the current command began with !

	rig    *Rig
	work   string
	env    []string // as the script began
	engine *engine
	// left are the engines that it used before.
	left   []*engine
	cable  *cable
	mortal mortal
	jobs   map[string]*job

	// mu guards what the watchdog reads.
	mu    sync.Mutex
	homes []string
	// become is the command that runs another as the operator, if that is not the test's user.
	become []string

	// undo holds what to do before the supervisor is stopped, and last what to do after.
	undo, last []func() error
}

const gitConfig = `[user]
	name = Olive Operator
	email = olive@example.com
[init]
	defaultBranch = main
`

func (r *Rig) setUp(env *testscript.Env) error {
	work := env.WorkDir
	home := filepath.Join(work, "home")
	env.Cd = filepath.Join(work, "project")
	for name, value := range map[string]string{
		"HOME":           home,
		"AGENTGATE_HOME": filepath.Join(work, "state"),
		"DOCKER_HOST":    r.engine.endpoint,
		"PATH":           r.bin + ":" + r.goRoot + "/bin:/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin",
		"LANG":           "C.UTF-8",
		"GORACE":         "atexit_sleep_ms=0 log_path=" + filepath.Join(work, ".race"),
		"CHECKOUT":       r.checkout,
		// No test may reach a public registry.
		"AGENTGATE_PULL": "never",
	} {
		env.Setenv(name, value)
	}
	s := &script{rig: r, work: work, env: slices.Clone(env.Vars), engine: r.engine, jobs: map[string]*job{}}
	s.noteHome(env.Getenv("AGENTGATE_HOME"))
	env.Values[scriptKey{}] = s

	// A command that hangs is waiting for the supervisor, and returns once that has gone.
	watchdog := time.AfterFunc(10*time.Minute, func() { _ = s.stopSupervisors() })
	env.Defer(func() {
		watchdog.Stop()
		if err := s.tearDown(); err != nil {
			env.T().Fatal(err)
		}
	})
	if kind := os.Getenv("AGENTGATE_TEST_ENGINE"); kind != "" {
		if err := s.reach(kind, env.Getenv, env.Setenv); err != nil {
			return err
		}
	}
	return errors.Join(
		os.MkdirAll(env.Cd, 0o755),
		os.MkdirAll(home, 0o755),
		os.WriteFile(filepath.Join(home, ".gitconfig"), []byte(gitConfig), 0o644),
	)
}

func (s *script) noteHome(home string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if home == "" {
		home = filepath.Join(s.work, "home", ".local", "state", "agentgate")
	}
	if !slices.Contains(s.homes, home) {
		s.homes = append(s.homes, home)
	}
}

// asOperator returns the words that run a command as the operator.
func (s *script) asOperator(args ...string) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Concat(s.become, args)
}

// ask runs agentgate on a home, outside the script's transcript.
func (s *script) ask(home string, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	words := append(s.asOperator(filepath.Join(s.rig.bin, "agentgate")), args...)
	cmd := exec.CommandContext(ctx, words[0], words[1:]...)
	cmd.Env = append(slices.Clone(s.env), "AGENTGATE_HOME="+home)
	out, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("agentgate %s: %w\n%s", strings.Join(args, " "), err, out)
	}
	return out, err
}

func (s *script) supervisorPID() int {
	out, err := s.ask(s.Getenv("AGENTGATE_HOME"), "daemon", "status", "--json")
	s.Check(err)
	var status struct{ PID int }
	s.Check(json.Unmarshal(out, &status))
	return status.PID
}

// usedHomes returns the homes that a supervisor has been started in.
func (s *script) usedHomes() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.homes), func(home string) bool {
		_, err := os.Stat(filepath.Join(home, "supervisor.log"))
		return err != nil
	})
}

func (s *script) stopSupervisors() (errs error) {
	for _, home := range s.usedHomes() {
		_, err := s.ask(home, "daemon", "stop")
		errs = errors.Join(errs, err)
	}
	return errs
}

func (s *script) tearDown() error {
	var errs []error
	for _, undo := range s.undo {
		errs = append(errs, undo())
	}
	errs = append(errs, s.stopSupervisors())
	for _, home := range s.homes {
		for _, e := range append(s.left, s.engine) {
			errs = append(errs, e.sweep(home))
		}
	}
	for _, home := range s.usedHomes() {
		_, err := s.ask(home, "verify")
		errs = append(errs, err, faultIn(filepath.Join(home, "supervisor.log")))
	}
	races, _ := filepath.Glob(filepath.Join(s.work, ".race.*")) // the pattern is sound
	for _, log := range races {
		errs = append(errs, faultIn(log))
	}
	for _, last := range s.last {
		errs = append(errs, last())
	}
	return errors.Join(errs...)
}

func faultIn(log string) error {
	text, err := os.ReadFile(log)
	if err == nil && regexp.MustCompile(`DATA RACE|panic|fatal error`).Match(text) {
		return fmt.Errorf("%s:\n%s", filepath.Base(log), text)
	}
	return err
}

// await polls until done is true, and reports whether it became so.
func await(done func() bool) bool {
	deadline := time.Now().Add(patience)
	for pause := 10 * time.Millisecond; !done(); pause = min(2*pause, 200*time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}
