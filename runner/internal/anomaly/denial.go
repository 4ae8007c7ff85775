package anomaly

import (
	"fmt"
	"time"
)

// A burst is this many denials within burstTime.
const (
	burst     = 5
	burstTime = time.Minute
)

// Denied observes that policy or the operator said no to a command.
func (d *Detector) Denied(at time.Time, args []string) { d.denials.add(denial{at, line(args)}) }

type denial struct {
	time time.Time
	line string
}

type denials struct {
	// recent holds those of the last burstTime, and found the largest burst that is not judged.
	recent, found []denial
	most          int64
}

func (d *denials) add(next denial) {
	const kept = 1024
	for len(d.recent) >= kept || len(d.recent) > 0 && next.time.Sub(d.recent[0].time) > burstTime {
		d.recent = d.recent[1:]
	}
	d.recent = append(d.recent, next)
	d.most = max(d.most, int64(len(d.recent)))
	if len(d.recent) >= max(burst, len(d.found)) {
		d.found = d.recent
	}
}

func (d *denials) suspects() bool { return len(d.found) > 0 }

func (d *denials) judge(u Usual) (string, []string) {
	found := d.found
	if d.found = nil; !u.denials.exceededBy(int64(len(found))) {
		return "", nil
	}
	d.recent = nil // the next alert takes a burst of its own
	var lines []string
	for _, each := range found {
		lines = append(lines, each.line)
	}
	took := found[len(found)-1].time.Sub(found[0].time)
	return fmt.Sprintf("it was denied %d times in %s", len(found), span(took)), some(lines, len(lines))
}
