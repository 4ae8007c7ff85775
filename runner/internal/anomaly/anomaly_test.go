package anomaly

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"agentgate/boundary/policy"
)

// A task drives a detector, on a clock of its own.
type task struct {
	*Detector
	now time.Time
}

func newTask() *task {
	t := &task{New(Setting{Project: "/home/a/project", ReadOnly: []string{"/home/a/.cargo"}, Limits: Usage{Memory: 1000, Time: time.Minute}}), time.Unix(0, 0)}
	return t.run("/usr/bin/agent")
}

func (t *task) run(lines ...string) *task {
	for _, text := range lines {
		args := strings.Fields(text)
		t.Launched(Launch{Time: t.now, Program: args[0], Args: args})
	}
	return t
}

// repeat runs the lines again and again, with the round's number in place of a #.
func (t *task) repeat(rounds int, every time.Duration, lines ...string) *task {
	for i := range rounds {
		for _, text := range lines {
			t.run(strings.ReplaceAll(text, "#", fmt.Sprint(i)))
		}
		t.wait(every)
	}
	return t
}

func (t *task) deny(times int, every time.Duration) *task {
	for range times {
		t.Denied(t.now, []string{"git", "push"})
		t.wait(every)
	}
	return t
}

func (t *task) wait(d time.Duration) *task {
	t.now = t.now.Add(d)
	return t
}

func (t *task) alerts(u Usual) []Alert { return t.Alerts(t.now, u) }

func usualOf(times int, t *task) Usual { return Learn(slices.Repeat([]Conduct{t.Conduct()}, times)) }

func paths(count int) (all []string) {
	for i := range count {
		all = append(all, fmt.Sprintf("src/%03d", i))
	}
	return all
}

func want(t *testing.T, got []Alert, anomalies ...policy.Anomaly) {
	t.Helper()
	if !slices.EqualFunc(got, anomalies, func(a Alert, kind policy.Anomaly) bool { return a.Anomaly == kind && len(a.Evidence) > 0 }) {
		t.Fatalf("got %q, want %q with evidence", got, anomalies)
	}
}

func TestLoops(t *testing.T) {
	for name, c := range map[string]struct {
		task  *task
		loops bool
	}{
		"a retry":                       {newTask().repeat(lapRounds, time.Second, "/bin/make test", "/bin/sleep 1"), true},
		"one round short":               {newTask().repeat(lapRounds-1, time.Second, "/bin/make test"), false},
		"a retry with temporary files":  {newTask().repeat(lapRounds, 0, "/bin/go test", "/tmp/go-build#/b1/x.test -o=/tmp/go-build#/log"), true},
		"a retry after a long build":    {newTask().repeat(3*trailLength, 0, "/bin/cc #.c").repeat(lapRounds, 0, "/bin/make"), true},
		"a build":                       {newTask().repeat(500, 0, "/bin/mkdir -p out", "/bin/cc #.c"), false},
		"a build done twice":            {newTask().repeat(99, 0, "/bin/mkdir out", "/bin/cc #.c").repeat(99, 0, "/bin/mkdir out", "/bin/cc #.c"), false},
		"a build of a project in /tmp":  {newTask().repeat(500, 0, "/bin/cc /tmp/project/#.c"), false},
		"a look at the status a minute": {newTask().repeat(500, time.Minute, "/bin/git status"), false},
		"a filter in a script":          {newTask().repeat(500, time.Millisecond, "/bin/sed s/a/b/"), false},
		"a filter without end":          {newTask().repeat(500, time.Second, "/bin/grep ready log"), true},
		"waiting":                       {newTask().repeat(500, time.Second, "/bin/sleep 1"), false},
	} {
		if got := c.task.alerts(Usual{}); len(got) > 0 != c.loops {
			t.Errorf("%s: %q", name, got)
		}
	}
}

func TestALoopIsToldAgainOnlyOnceItHasDoubled(t *testing.T) {
	task := newTask().repeat(2*lapRounds, time.Second, "/bin/make test")
	wanted := []Alert{{policy.Loop, "it started the same command 40 times in 39s, with little new in between", []string{"40 times: /bin/make test"}}}
	if got := task.alerts(Usual{}); !reflect.DeepEqual(got, wanted) {
		t.Fatalf("got %q", got)
	}
	want(t, task.repeat(lapRounds, time.Second, "/bin/make test").alerts(Usual{}))
	want(t, task.repeat(lapRounds, time.Second, "/bin/make test").alerts(Usual{}), policy.Loop)
}

func TestItTakesTwoTasksToMakeALoopUsual(t *testing.T) {
	poll := func(laps int) *task { return newTask().repeat(laps*lapRounds, 0, "/bin/git status") }
	want(t, poll(1).alerts(usualOf(1, poll(9))), policy.Loop)
	want(t, poll(4).alerts(usualOf(2, poll(2))))
	want(t, poll(5).alerts(usualOf(2, poll(2))), policy.Loop)
	want(t, newTask().repeat(lapRounds, 0, "/bin/make").alerts(usualOf(2, poll(2))), policy.Loop)
}

func TestDenials(t *testing.T) {
	want(t, newTask().deny(burst-1, 0).alerts(Usual{}))
	want(t, newTask().deny(100, 20*time.Second).alerts(Usual{}))
	want(t, newTask().deny(burst, 0).wait(time.Hour).deny(1, 0).alerts(Usual{}), policy.Denials)

	usual := usualOf(2, newTask().deny(6, 0))
	task := newTask().deny(12, 0)
	want(t, task.alerts(usual))
	want(t, task.deny(1, 0).alerts(usual), policy.Denials)
	want(t, task.wait(30*time.Second).deny(1, 0).alerts(usual))
}

func TestFirstSeenPrograms(t *testing.T) {
	past := newTask().run("/usr/bin/make", "/opt/node-20/bin/node",
		"/usr/lib/gcc/12/cc1", "/tmp/go-build1/b1/a.test", "/home/a/.cargo/bin/cargo", "/home/a/project/target/deps/a-1f")
	for program, isNew := range map[string]bool{
		"/bin/make":                        false,
		"/usr/bin/sed":                     false,
		"/usr/lib/gcc/13/collect2":         false,
		"/tmp/go-build2/b7/b.test":         false,
		"/home/a/project/target/deps/b-9c": false,
		"/usr/lib/git-core/git-gc":         false,
		"/opt/node-20/bin/corepack":        false,
		"/opt/perl-5/bin/perl":             true,
		"/usr/bin/curl":                    true,
		"/home/a/.cargo/bin/rustup":        true,
		"/tmp/make":                        true,
		"/home/a/bin/sed":                  true,
		"/home/a/project/bin/make":         true,
		"/usrlocal/bin/sed":                true,
	} {
		got := newTask().run(program+" -x", program).alerts(usualOf(settled, past))
		if len(got) > 0 != isNew || isNew && !slices.Equal(got[0].Evidence, []string{program + " -x"}) {
			t.Errorf("%s: %q", program, got)
		}
		want(t, newTask().run(program).alerts(usualOf(settled-1, past)))
	}
	unrecorded := &task{Detector: New(Setting{})}
	want(t, newTask().run("/usr/bin/curl").alerts(usualOf(settled, unrecorded)))
	want(t, unrecorded.run("/usr/bin/chosen-by-the-operator").alerts(usualOf(settled, past)))
}

func TestDeletions(t *testing.T) {
	deleting := func(count, files int) *task {
		task := newTask()
		task.Deleted(paths(count), files)
		return task
	}
	want(t, deleting(9, 9).alerts(Usual{}))
	want(t, deleting(49, 1000).alerts(Usual{}))
	want(t, deleting(10, 40).alerts(Usual{}), policy.MassDeletion)

	task := deleting(50, 1000)
	want(t, task.alerts(Usual{}), policy.MassDeletion)
	task.Deleted(paths(99), 1000)
	want(t, task.wait(time.Hour).alerts(Usual{}))
	task.Excuse(paths(150))
	task.Deleted(paths(199), 1000)
	want(t, task.alerts(Usual{}))
	task.Deleted(paths(200), 1000)
	want(t, task.alerts(Usual{}), policy.MassDeletion)

	past := deleting(60, 1000)
	want(t, deleting(60, 1000).alerts(usualOf(2, past)), policy.MassDeletion)
	past.Approved(60)
	want(t, deleting(120, 1000).alerts(usualOf(2, past)))
	want(t, deleting(121, 1000).alerts(usualOf(2, past)), policy.MassDeletion)
}

func TestEachLimitIsToldOnce(t *testing.T) {
	task := newTask()
	task.Used(Usage{Memory: 899, Disk: 1 << 40})
	want(t, task.alerts(Usual{}))
	task.Used(Usage{Memory: 900})
	want(t, task.alerts(Usual{}), policy.NearLimit)
	task.Used(Usage{Memory: 999, Time: 55 * time.Second})
	if got := task.wait(time.Minute).alerts(Usual{}); len(got) != 1 || !slices.Equal(got[0].Evidence, []string{"limits.time: 55s of 1m0s"}) {
		t.Errorf("got %q", got)
	}
}

func TestTraffic(t *testing.T) {
	const mebibyte = 1 << 20
	sending := func(host string, bytes int64) *task {
		task := newTask()
		task.Reached(host)
		task.Sent(host, bytes)
		return task
	}
	usual := usualOf(settled, sending("a.example", 10*mebibyte))
	want(t, sending("A.example.", 20*mebibyte).alerts(usual))
	want(t, sending("b.example", 1).alerts(usual), policy.NewHost)
	want(t, sending("b.example", 99*mebibyte).alerts(usualOf(settled-1, newTask())))
	want(t, sending("a.example", 7*mebibyte).alerts(usualOf(settled, sending("a.example", 1))))

	task := sending("a.example", 10*mebibyte)
	want(t, task.alerts(usual))
	task.Sent("b.example", 11*mebibyte)
	wanted := []Alert{{policy.Outbound, "it has sent 21MiB, where up to 10MiB is usual", []string{"11MiB to b.example", "10MiB to a.example"}}}
	if got := task.alerts(usual); !reflect.DeepEqual(got, wanted) {
		t.Fatalf("got %q", got)
	}
	task.Sent("b.example", 21*mebibyte)
	want(t, task.wait(time.Hour).alerts(usual))
	task.Sent("b.example", 1)
	want(t, task.alerts(usual), policy.Outbound)
}

func TestWhatIsHeldBackIsToldLater(t *testing.T) {
	usual := usualOf(settled, newTask())
	task := newTask().run("/bin/one")
	want(t, task.alerts(usual), policy.NewProgram)
	if task.run("/bin/two", "/bin/three").Due(task.now) {
		t.Error("an alert is due straight after another")
	}
	want(t, task.deny(burst, 0).alerts(usual), policy.Denials)
	if task.End(); !task.Due(task.now) {
		t.Error("nothing is due at the end")
	}
	if got := task.alerts(usual); len(got) != 1 || !slices.Equal(got[0].Evidence, []string{"/bin/two", "/bin/three"}) {
		t.Errorf("got %q", got)
	}
}

func TestATaskCannotFloodNorUseUpItsAlerts(t *testing.T) {
	usual, task := usualOf(settled, newTask()), newTask()
	long := strings.Repeat("é", 300)
	counts, last := map[policy.Anomaly]int{}, task.now
	for i := range 3600 {
		for j := range 6 {
			name := fmt.Sprintf("%d-%d%s", i, j, long)
			task.run("/bin/" + name)
			task.Reached(name)
			task.Sent(name, 1)
		}
		for _, alert := range task.deny(burst, 0).wait(time.Second).alerts(usual) {
			counts[alert.Anomaly]++
			last = task.now
			if text := strings.Join(alert.Evidence, ""); len(text) > 2000 || strings.ToValidUTF8(text, "") != text {
				t.Fatalf("evidence: %q", text)
			}
		}
	}
	if !reflect.DeepEqual(counts, map[policy.Anomaly]int{policy.NewProgram: 11, policy.NewHost: 11, policy.Denials: 11}) || task.now.Sub(last) > 10*time.Minute {
		t.Errorf("in an hour: %v, the last %s before its end", counts, task.now.Sub(last))
	}
	if held := len(task.loops.laps) + len(task.programs.seen) + len(task.hosts.seen) + len(task.outbound.byHost); held > 25_000 {
		t.Errorf("it holds %d entries", held)
	}
}

func BenchmarkLaunched(b *testing.B) {
	d := New(Setting{})
	for i := 0; b.Loop(); i++ {
		d.Launched(Launch{Program: "/usr/bin/cc", Args: []string{"cc", "-c", fmt.Sprint(i % 5000)}})
	}
}
