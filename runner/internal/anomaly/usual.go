package anomaly

import (
	"maps"
	"slices"
)

const (
	// Recent is how many of a project's last tasks are worth learning from.
	Recent = 20
	// settled is how many tasks it takes before anything can be first-seen.
	settled = 5
)

// A Conduct sums up what one task did.
type Conduct struct {
	programs, hosts []string
	rounds          map[command]int64
	denials, sent   int64
	deleted         int64
}

// Conduct returns what the task has done so far.
func (d *Detector) Conduct() Conduct {
	return Conduct{
		programs: slices.Collect(maps.Keys(d.programs.seen)),
		hosts:    slices.Collect(maps.Keys(d.hosts.seen)),
		rounds:   maps.Clone(d.loops.longest),
		denials:  d.denials.most,
		sent:     d.outbound.total,
		deleted:  d.deletions.approved,
	}
}

// A Usual is what a project's tasks do. The zero value is that of a project
// with no past: nothing is first-seen in it, and fixed thresholds apply.
type Usual struct {
	// tasks counts all that were learnt from, and recorded those whose programs are known.
	tasks, recorded int
	programs, hosts map[string]bool
	rounds          map[command]norm
	denials, sent   norm
	deleted         norm
}

// Learn returns what is usual among some tasks.
func Learn(past []Conduct) Usual {
	u := Usual{tasks: len(past), programs: map[string]bool{}, hosts: map[string]bool{}, rounds: map[command]norm{}}
	for _, c := range past {
		if len(c.programs) > 0 {
			u.recorded++
		}
		for _, program := range c.programs {
			u.programs[program] = true
		}
		for _, host := range c.hosts {
			u.hosts[host] = true
		}
		for repeated, rounds := range c.rounds {
			u.rounds[repeated] = u.rounds[repeated].with(rounds)
		}
		u.denials, u.sent, u.deleted = u.denials.with(c.denials), u.sent.with(c.sent), u.deleted.with(c.deleted)
	}
	return u
}

// A norm is the usual height of a figure. It is the second highest that a task
// has reached, so that one task alone cannot make its excess usual.
type norm struct{ highest, usual int64 }

func (n norm) with(figure int64) norm {
	return norm{max(n.highest, figure), max(n.usual, min(n.highest, figure))}
}

func (n norm) exceededBy(figure int64) bool { return figure > 2*n.usual }
