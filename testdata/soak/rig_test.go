package soak

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"iter"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/volume"
	"github.com/docker/docker/client"

	"agentgate/runner"
	"agentgate/store"
)

var (
	program = flag.String("agentgate", "../../agentgate", "the binary to drive")
	count   = flag.Int("rounds", 0, "how many rounds to play, in place of each test's own number")
	seed    = flag.Uint64("seed", 0, "the seed of the random choices, or 0 for a new one")
)

// patience bounds every wait.
const patience = 90 * time.Second

// A rig is an operator with a project and a home of their own.
type rig struct {
	*testing.T
	binary, work, project, home string
	engine                      string
	env                         []string
	// unmounts are called once nothing uses the project and the home.
	unmounts []func()
}

func newRig(t *testing.T) *rig {
	work, err := os.MkdirTemp("", "soak") //nolint:usetesting // a failure keeps it
	r := &rig{T: t, work: work, project: filepath.Join(work, "project"), home: filepath.Join(work, "state")}
	r.check(err)
	r.binary, err = filepath.Abs(*program)
	r.check(errors.Join(err, os.Mkdir(r.project, 0o755), os.Mkdir(r.home, 0o700), os.Mkdir(filepath.Join(work, "home"), 0o755)))
	r.engine = cmp.Or(os.Getenv("DOCKER_HOST"), client.DefaultDockerHost)
	r.env = []string{"HOME=" + filepath.Join(work, "home"), "AGENTGATE_HOME=" + r.home, "AGENTGATE_KEYRING=off", "PATH=/usr/local/bin:/usr/bin:/bin"}
	t.Cleanup(r.tearDown)
	return r
}

func (r *rig) tearDown() {
	// A supervisor that starts removes what a killed one left.
	for _, args := range [][]string{{"ls"}, {"daemon", "stop"}} {
		if _, _, err := r.try(context.Background(), args...); err != nil {
			r.Error(err)
		}
	}
	if log, _ := os.ReadFile(filepath.Join(r.home, "supervisor.log")); regexp.MustCompile(`DATA RACE|panic|fatal error`).Match(log) {
		r.Errorf("the supervisor's log:\n%s", log)
	}
	if left := r.inEngine(); len(left) > 0 {
		r.Errorf("left in the engine: %q", left)
	}
	for _, unmount := range r.unmounts {
		unmount()
	}
	if r.Failed() {
		r.Logf("the project and the journal are kept in %s", r.work)
	} else {
		r.check(os.RemoveAll(r.work))
	}
}

// inEngine lists the containers and volumes of this home.
func (r *rig) inEngine() (names []string) {
	engine, err := client.NewClientWithOpts(client.WithHost(r.engine), client.WithAPIVersionNegotiation())
	r.check(err)
	defer engine.Close()
	ours := filters.NewArgs(filters.Arg("label", "agentgate.home="+store.Sum([]byte(r.home)).Short()))
	containers, err := engine.ContainerList(context.Background(), container.ListOptions{All: true, Filters: ours})
	r.check(err)
	for _, c := range containers {
		names = append(names, "container "+strings.Join(c.Names, " "))
	}
	volumes, err := engine.VolumeList(context.Background(), volume.ListOptions{Filters: ours})
	r.check(err)
	for _, v := range volumes.Volumes {
		names = append(names, "volume "+v.Name)
	}
	return names
}

// leftOver lists what tasks still have of the engine, the mounts and the home.
func (r *rig) leftOver() []string {
	left := r.inEngine()
	mounts, err := os.ReadFile("/proc/mounts")
	r.check(err)
	for line := range strings.Lines(string(mounts)) {
		if strings.Contains(line, r.home+"/") {
			left = append(left, "mount "+line)
		}
	}
	for _, folder := range []string{"stages", "snapshots/holds"} {
		names, err := filepath.Glob(filepath.Join(r.home, folder, "*"))
		r.check(err)
		left = append(left, names...)
	}
	return left
}

// rounds counts from 1 until a round fails. The seed fixes each round's choices,
// and not how they fall in time.
func (r *rig) rounds(usual int) iter.Seq2[int, *rand.Rand] {
	total, chosen := usual, *seed
	if *count > 0 {
		total = *count
	}
	if chosen == 0 {
		chosen = rand.Uint64N(1e9) + 1
	}
	r.Logf("ROUNDS=%d SEED=%d", total, chosen)
	return func(yield func(int, *rand.Rand) bool) {
		for round := 1; round <= total && !r.Failed(); round++ {
			if !yield(round, rand.New(rand.NewPCG(chosen, uint64(round)))) {
				return
			}
		}
	}
}

func (r *rig) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, r.binary, args...)
	cmd.Dir, cmd.Env = r.project, append([]string{"DOCKER_HOST=" + r.engine}, r.env...)
	return cmd
}

// try runs agentgate. Any goroutine may call it.
func (r *rig) try(ctx context.Context, args ...string) (stdout []byte, code int, err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	cmd, stderr := r.command(ctx, args...), &bytes.Buffer{}
	cmd.Stderr = stderr
	if stdout, err = cmd.Output(); err != nil {
		err = fmt.Errorf("agentgate %.100s: %w: %s", strings.Join(args, " "), err, stderr)
	}
	return stdout, cmd.ProcessState.ExitCode(), err
}

func (r *rig) run(args ...string) []byte {
	r.Helper()
	stdout, _, err := r.try(r.Context(), args...)
	r.check(err)
	return stdout
}

func ask[Reply any](r *rig, args ...string) (reply Reply) {
	r.Helper()
	r.check(json.Unmarshal(r.run(append(args, "--json")...), &reply))
	return reply
}

func (r *rig) await(what string, done func() bool) {
	r.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.Fatalf("waited in vain for %s", what)
		}
	}
}

// awaitNone waits until a list is empty, and otherwise says what is in it.
func (r *rig) awaitNone(what string, list func() []string) {
	r.Helper()
	deadline := time.Now().Add(patience)
	for left := list(); len(left) > 0; left = list() {
		if time.Now().After(deadline) {
			r.Fatalf("%s: %q", what, left)
		}
		time.Sleep(50 * time.Millisecond)
	}
}

func (r *rig) status() runner.Status {
	r.Helper()
	return ask[runner.Status](r, "daemon", "status")
}

// records reads the whole journal.
func (r *rig) records() (records []store.Record) {
	r.Helper()
	for line := range bytes.Lines(r.run("log", "--json")) {
		var record store.Record
		r.check(json.Unmarshal(line, &record))
		records = append(records, record)
	}
	return records
}
