package review

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"agentgate/store"
)

// source returns Go of so many lines, with a name in every fifth.
func source(lines int, name string) string {
	var out strings.Builder
	for i := range lines / 5 {
		fmt.Fprintf(&out, "// step%d is one step.\nfunc step%[1]d(ctx context.Context, n int) error {\n\treturn %s(ctx, \"step\", n+%[1]d)\n}\n\n", i, name)
	}
	return out.String()
}

// diffOf returns a change whose diff has so many lines.
func (d *desk) diffOf(lines int) store.Proposal {
	return changeOf(d.file("steps.go", source(lines*5/6, "call"), source(lines*5/6, "invoke")))
}

var largeChanges = []struct {
	name string
	make func(*desk) store.Proposal
}{
	{"100 lines", func(d *desk) store.Proposal { return d.diffOf(100) }},
	{"100,000 lines", func(d *desk) store.Proposal { return d.diffOf(100_000) }},
	{"a 5 MB line", func(d *desk) store.Proposal {
		return changeOf(d.file("bundle.js", "", strings.Repeat(`var a="日本",b=1;`, 5<<20/19)+"\n"))
	}},
	{"5,000 files", func(d *desk) store.Proposal {
		files := make([]store.File, 5000)
		for i := range files {
			files[i] = d.file(fmt.Sprintf("pkg%03d/step%d.go", i/10, i%10), source(20, "call"), source(20, "invoke"))
		}
		return changeOf(files...)
	}},
}

// BenchmarkKeyToFrame times what the console's goroutine does for a key. Each
// case reports its 99th percentile, and that as a ratio to the first case's.
func BenchmarkKeyToFrame(b *testing.B) {
	script := strings.Fields("j j j pgdown J j space k pgdown ] j pgup K G k pgup g pgdown space j")
	var baseline time.Duration
	for i, change := range largeChanges {
		b.Run(change.name, func(b *testing.B) {
			d := newDesk(b)
			d.open(change.make(d), 200, 50)
			var took []time.Duration
			for b.Loop() {
				start := time.Now()
				cmd := d.m.Update(keyNamed(script[len(took)%len(script)]))
				d.m.View()
				d.guard.Frame()
				took = append(took, time.Since(start))
				b.StopTimer()
				d.work(cmd)
				b.StartTimer()
			}
			slices.Sort(took)
			p99 := took[len(took)*99/100]
			if i == 0 || baseline == 0 {
				baseline = p99
			}
			var memory runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&memory)
			runtime.KeepAlive(d)
			b.ReportMetric(p99.Seconds()*1000, "p99-ms")
			b.ReportMetric(float64(p99)/float64(baseline), "x-baseline")
			b.ReportMetric(float64(memory.HeapAlloc)/(1<<20), "heap-MiB")
		})
	}
}

// BenchmarkOpen times a review from its making to a frame with its lines read and coloured.
func BenchmarkOpen(b *testing.B) {
	for _, change := range largeChanges {
		b.Run(change.name, func(b *testing.B) {
			d := newDesk(b)
			p := change.make(d)
			for b.Loop() {
				d.open(p, 200, 50)
			}
		})
	}
}
