package snapshot

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// BenchmarkTake reports each way of taking a snapshot of 50,000 files as a
// ratio to `cp -a`. Run it with -benchtime 1x or a little more.
func BenchmarkTake(b *testing.B) {
	f := newFixture(b)
	name := func(i int) string { return fmt.Sprintf("pkg%d/part%d/file%d.go", i/1000, i/25, i) }
	text := strings.Repeat("x", 4000)
	for i := range 50_000 {
		f.write(name(i), text)
	}
	f.sh("git init -q; git add .; git commit -qm one; sync")
	start := time.Now()
	f.sh("cp -a . ../copy")
	baseline := time.Since(start)

	n := 0
	edit := func() {
		for range 10 {
			n++
			f.write(name(n*997%50_000), fmt.Sprint(n))
		}
	}
	for _, c := range []struct {
		name    string
		prepare func()
	}{
		{"first", func() { n++; f.store = must(Open(fmt.Sprint(f.base, "/store", n))) }},
		{"unchanged", func() {}},
		{"restarted", func() { f.store = must(Open(f.store.dir)) }},
		{"edited", func() { edit(); f.check(f.store.Release("t1")) }},
		{"edited, all held", func() { f.check(f.store.Hold(fmt.Sprint(n), must(f.store.Held("t1")))); edit() }},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				c.prepare()
				f.sh("sync")
				b.StartTimer()
				f.take("t1")
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(baseline), "×cp")
		})
	}
}
