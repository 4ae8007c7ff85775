// Package supervisor is the one process of a home that owns its sandboxes and
// writes its journal. A client starts it on demand, and it leaves when idle.
//
// It routes, and keeps the order "record, then act". A task's life is in
// start.go, live.go and end.go. Every request passes gate.go, and each kind adds
// a file of its own for its preview and its action.
//
// Three locks order the work, and are taken in this order: a task's stage, a
// task's decisions, and a project's files.
package supervisor

import (
	"context"
	"errors"
	"log"
	"os"
	"os/signal"
	"os/user"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
	"time"

	"agentgate/runner"
	"agentgate/runner/internal/backend"
	"agentgate/runner/internal/cache"
	"agentgate/runner/internal/habits"
	"agentgate/runner/internal/keystore"
	"agentgate/runner/internal/ship"
	"agentgate/runner/internal/snapshot"
	"agentgate/runner/internal/tenure"
	"agentgate/runner/internal/wire"
	"agentgate/store"
)

type supervisor struct {
	home     runner.Home
	operator store.Actor
	since    time.Time
	greeting wire.Greeting

	journal   *store.Journal
	snapshots *snapshot.Store
	caches    *cache.Store
	engines   *backend.Pool
	board     *board
	shipper   *ship.Shipper

	stages    locks[store.TaskID]
	decisions locks[store.TaskID]
	projects  locks[store.Text]
	// budgets orders the spending of a family, by its eldest. It is locked before decisions.
	budgets locks[store.TaskID]
	// pins orders the changes to a project's pinned tools. Nothing is locked after it.
	pins locks[store.Text]
	// filling keeps two sandboxes from filling one cache. It is locked after a stage.
	filling locks[store.Digest]
	// sharing orders the judging of what a task and its descendants use.
	sharing locks[store.TaskID]

	// life ends, after the last task has, when the supervisor is to leave.
	life     context.Context
	activity *activity
	// mend wakes the loop that collects the stages of interrupted tasks.
	mend chan struct{}

	arrears arrears

	habits habits.Memory

	reviews reviews
	envs    envs

	orphans orphans

	granting sync.Mutex
	grants   []runner.Grant

	mu       sync.Mutex
	live     map[store.TaskID]*live
	checking map[checkKey]int
	closing  bool
	// calls counts those in progress. Once retiring is set there are no more.
	calls    int
	retiring bool
	// farewells are the callers who wait for the supervisor to be gone.
	farewells []*wire.Conn
}

// runHome runs the supervisor of home, and returns its exit code. It says on
// standard output that one is listening, or why none can.
func runHome(home runner.Home) int {
	parent := wire.New(os.Stdout, 0)
	// The client may be gone, and catching the signal does not pass on to children.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE, syscall.SIGHUP)
	if err := run(home, func() { _ = parent.Send(wire.None{}) }); err != nil {
		log.Print(err)
		fail(parent, err)
		return 1
	}
	return 0
}

func run(home runner.Home, ready func()) error {
	lock, err := tenure.Take(string(home))
	if errors.Is(err, tenure.ErrAnother) {
		ready()
		return nil
	} else if err != nil {
		return err
	}
	defer lock.Close()

	life, end := context.WithCancel(context.Background())
	defer end()
	s, err := open(life, home)
	if err != nil {
		return err
	}
	s.shipper = ship.Start(s.journal, string(home), home.SettingsDir(os.Getenv))
	s.activity.stayWhile(s.shipper.Busy)
	defer func() {
		s.shipper.Close()
		s.engines.Close()
		s.caches.Close()
		report(s.journal.Close())
		lock.Close()
		for _, conn := range s.farewells {
			conn.Close()
		}
	}()
	if err := s.recoverFromCrash(life); err != nil {
		return err
	}
	door, err := tenure.Open(string(home), s.accept)
	if err != nil {
		return err
	}
	stopWatching := tenure.Watch(lock, door.Reopen)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGINT)
	var mender sync.WaitGroup
	mender.Go(s.mendStages)
	ready()

	select {
	case <-signals:
	case <-s.activity.over:
	}
	s.stopAll()
	stopWatching()
	err = door.Close()
	end()
	mender.Wait()
	s.activity.wait()
	return err
}

func open(life context.Context, home runner.Home) (*supervisor, error) {
	greeting := wire.Greeting{Version: runner.Version(), Build: wire.InstalledBuild()}
	journal, err := store.Keys{Keyring: keystore.Of(os.Getenv)}.Open(string(home))
	if err != nil {
		return nil, err
	}
	s := &supervisor{
		home:     home,
		operator: store.Operator(login()),
		since:    time.Now(),
		greeting: greeting,
		journal:  journal,
		caches:   cache.Open(filepath.Join(string(home), "caches")),
		engines:  backend.NewPool(string(home)),
		life:     life,
		activity: newActivity(idleTime()),
		mend:     make(chan struct{}, 1),
		live:     map[store.TaskID]*live{},
		checking: map[checkKey]int{},
	}
	if s.snapshots, err = snapshot.Open(filepath.Join(string(home), "snapshots")); err == nil {
		s.board, err = newBoard(life, journal)
	}
	if err == nil {
		err = s.changeGrants(life, nil)
	}
	if err != nil {
		journal.Close()
		return nil, err
	}
	return s, nil
}

func login() string {
	if current, err := user.Current(); err == nil {
		return current.Username
	}
	return strconv.Itoa(os.Getuid())
}

func idleTime() time.Duration {
	if idle, err := time.ParseDuration(os.Getenv("AGENTGATE_IDLE")); err == nil && idle > 0 {
		return idle
	}
	return 15 * time.Minute
}

func (s *supervisor) status(ctx context.Context, _ wire.None) (runner.Status, error) {
	_ = s.shipper.Reload() // its status tells of a fault
	forwarding := s.shipper.Status(ctx)
	size := s.journal.Size()
	s.mu.Lock()
	defer s.mu.Unlock()
	return runner.Status{
		PID: os.Getpid(), Version: runner.Version(), Since: s.since, JournalSize: size, JournalKey: s.journal.Key(),
		Live: len(s.live), Pending: len(s.board.pendingProposals()), Forwarding: forwarding,
	}, nil
}

// report logs the failure of work that no caller waits for.
func report(err error) {
	if err != nil && !errors.Is(err, context.Canceled) {
		log.Print(err)
	}
}
