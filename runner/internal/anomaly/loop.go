package anomaly

import (
	"fmt"
	"hash/fnv"
	"maps"
	"path"
	"slices"
	"strings"
	"time"
)

const (
	// A lap is this many starts of one command. It is part of a loop if it took
	// no longer than lapTime, and little else was new during it.
	lapRounds = 20
	lapTime   = 10 * time.Minute
	// filterTime is how long a filter must be repeated, as scripts do so in earnest.
	filterTime = time.Minute
	// trailLength is how many launches a lap may span.
	trailLength = 1 << 13
	// mostLoops bounds the commands whose loops are remembered.
	mostLoops = 256
)

// A command is a hash of a program, its arguments and its folder.
type command uint64

// commandOf leaves out paths under /tmp, which differ each time that a build is repeated.
func commandOf(l Launch) command {
	sum := fnv.New64a()
	for _, word := range append([]string{l.Program, l.Dir}, l.Args...) {
		if before, temporary, found := strings.Cut(word, "/tmp/"); found {
			// Only the first name is made up: the project itself may lie below it.
			_, rest, _ := strings.Cut(temporary, "/")
			word = before + "/tmp/*/" + rest
		}
		_, _ = sum.Write([]byte(word + "\x00")) // a hash takes everything
	}
	return command(sum.Sum64())
}

// loops tells a loop from a build. Both repeat commands, but between its
// repeats a build starts others that it starts only once.
type loops struct {
	// trail is a ring of the last commands, and count the number there has been.
	trail []command
	count int
	laps  map[command]*lap

	longest map[command]int64
	// reported holds the rounds at a command's last alert.
	reported map[command]int64
	found    []loop
}

type lap struct {
	// from is the place in the trail of the first of its starts.
	from, starts int
	began        time.Time
	// rounds counts the starts in the looping laps that led up to it, since that time.
	rounds int64
	since  time.Time
}

type loop struct {
	command command
	line    string
	rounds  int64
	took    time.Duration
}

func (l *loops) launched(launch Launch) {
	if path.Base(launch.Program) == "sleep" {
		return // waiting is no loop, though what is tried between the waits may be
	}
	c := commandOf(launch)
	l.extendTrail(c)
	now := l.laps[c]
	if now == nil || l.count-now.from > trailLength || launch.Time.Sub(now.began) > lapTime {
		now = &lap{}
		l.laps[c] = now
	}
	if now.starts++; now.starts == 1 {
		now.from, now.began = l.count-1, launch.Time
		if now.rounds == 0 {
			now.since = launch.Time
		}
	}
	if now.starts < lapRounds {
		return
	}
	if now.starts = 0; l.oneOffs(now.from) >= lapRounds/2 {
		now.rounds = 0
		return
	}
	now.rounds += lapRounds
	if took := launch.Time.Sub(now.since); took >= filterTime || !isFilter(launch.Program) {
		l.note(loop{c, line(launch.Args), now.rounds, took})
	}
}

// isFilter reports the programs whose input, which is not seen, is most of their work.
func isFilter(program string) bool {
	return slices.Contains(strings.Fields("awk cat cut egrep fgrep grep head sed sort tail tr uniq wc"), path.Base(program))
}

func (l *loops) extendTrail(c command) {
	if l.laps == nil {
		l.laps, l.longest, l.reported = map[command]*lap{}, map[command]int64{}, map[command]int64{}
	}
	if len(l.trail) < trailLength {
		l.trail = append(l.trail, c)
	}
	l.trail[l.count%trailLength] = c
	if l.count++; l.count%trailLength == 0 {
		maps.DeleteFunc(l.laps, func(_ command, old *lap) bool { return l.count-old.from > trailLength })
	}
}

// oneOffs counts the commands that have started just once since a place in the trail.
func (l *loops) oneOffs(from int) (count int) {
	starts := map[command]int{}
	for i := from; i < l.count; i++ {
		c := l.trail[i%trailLength]
		switch starts[c]++; starts[c] {
		case 1:
			count++
		case 2:
			count--
		}
	}
	return count
}

func (l *loops) note(found loop) {
	if _, known := l.longest[found.command]; known || len(l.longest) < mostLoops {
		l.longest[found.command] = max(l.longest[found.command], found.rounds)
	}
	if found.rounds < 2*l.reported[found.command] {
		return
	}
	if i := slices.IndexFunc(l.found, func(f loop) bool { return f.command == found.command }); i >= 0 {
		if found.rounds > l.found[i].rounds {
			l.found[i] = found
		}
	} else if len(l.found) < mostLoops {
		l.found = append(l.found, found)
	}
}

func (l *loops) suspects() bool { return len(l.found) > 0 }

func (l *loops) judge(u Usual) (message string, evidence []string) {
	for _, found := range l.found {
		if !u.rounds[found.command].exceededBy(found.rounds) {
			continue
		}
		if _, known := l.longest[found.command]; known {
			l.reported[found.command] = found.rounds
		}
		if message == "" {
			message = fmt.Sprintf("it started the same command %d times in %s, with little new in between", found.rounds, span(found.took))
		}
		evidence = append(evidence, fmt.Sprintf("%d times: %s", found.rounds, found.line))
	}
	l.found = nil
	return message, some(evidence, len(evidence))
}

func span(d time.Duration) string {
	if d < time.Second {
		return "under a second"
	}
	return d.Round(time.Second).String()
}
