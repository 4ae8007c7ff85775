package supervisor

import (
	"testing"
	"time"

	"agentgate/runner"
)

func TestOnlyAWaitingTasksUnchangedUsageIsSkipped(t *testing.T) {
	waiting := runner.Usage{Task: 1, CPUs: 0.01, Memory: 50 << 20, Processes: 3, Time: time.Minute}
	for name, change := range map[string]func(*runner.Usage){
		"time":      func(u *runner.Usage) { u.Time += time.Second },
		"cpus":      func(u *runner.Usage) { u.CPUs = 0.5 },
		"memory":    func(u *runner.Usage) { u.Memory *= 2 },
		"processes": func(u *runner.Usage) { u.Processes++ },
		"disk":      func(u *runner.Usage) { u.Disk += 2 << 20 },
		"traffic":   func(u *runner.Usage) { u.Traffic++ },
		"calls":     func(u *runner.Usage) { u.Calls++ },
	} {
		var news usageNews
		_, first := news.next(waiting)
		_, second := news.next(waiting)
		changed := waiting
		change(&changed)
		if sent, third := news.next(changed); !first || second || !third || sent.Skipped != 1 {
			t.Errorf("%s: sent %t, %t, %t with %d skipped; want all but the second", name, first, second, third, sent.Skipped)
		}
	}
}

func TestSkippedUsageIsCountedInTheEnd(t *testing.T) {
	var news usageNews
	readings, sent := 0, 0
	for range 2*(mostSkipped+1) + 1 {
		if u, due := news.next(runner.Usage{Task: 1}); due {
			readings, sent = readings+1+u.Skipped, sent+1
		}
	}
	if want := 2*(mostSkipped+1) + 1; readings != want || sent != 3 {
		t.Errorf("%d messages stood for %d readings, want 3 for %d", sent, readings, want)
	}
}
