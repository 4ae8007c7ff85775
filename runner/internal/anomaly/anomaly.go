// Package anomaly notices when a task departs from its project's usual behaviour.
//
// A [Detector] is told what one task does: the programs that it starts, its
// denials, deletions, use of limits and traffic. It sums that up as a [Conduct],
// and [Learn] makes a [Usual] of the conduct of a project's recent tasks. So the
// past is learnt by replaying it through the same code that watches the present.
//
// Observing needs no Usual, and only gathers suspicions. [Detector.Alerts] holds
// them against the Usual, which a caller can therefore put off reading until
// [Detector.Due] says that there is something to judge.
//
// Nothing here reads a clock or a file, and memory is bounded whatever a task
// does. A Detector is not safe for concurrent use. docs/reference/anomalies.md gives the
// thresholds, and how well they do.
package anomaly

import (
	"time"

	"agentgate/boundary/policy"
)

// An Alert is a departure with its evidence. Both quote the task, so escape
// them to print.
type Alert struct {
	Anomaly  policy.Anomaly
	Message  string
	Evidence []string
}

// A Setting is what a detector knows of its task beforehand. Every field is optional.
type Setting struct {
	// Project is the project's absolute path.
	Project string
	// ReadOnly lists the folders, beyond the system's own, whose programs the
	// task cannot have supplied.
	ReadOnly []string
	Limits   Usage
}

// A Detector watches one task.
type Detector struct {
	programs  programs
	loops     loops
	denials   denials
	deletions deletions
	limits    limits
	hosts     novelties
	outbound  outbound
	paces     map[policy.Anomaly]pace
}

// New returns a detector that has seen nothing.
func New(s Setting) *Detector {
	return &Detector{programs: programs{setting: s}, limits: limits{of: s.Limits}, paces: map[policy.Anomaly]pace{}}
}

// A sense gathers the suspicions of one anomaly.
type sense interface {
	suspects() bool
	// judge forgets the suspicions. Its message is empty if all were usual.
	judge(Usual) (message string, evidence []string)
}

type namedSense struct {
	anomaly policy.Anomaly
	sense
}

func (d *Detector) senses() []namedSense {
	return []namedSense{
		{policy.MassDeletion, &d.deletions}, {policy.Denials, &d.denials}, {policy.Loop, &d.loops},
		{policy.NewProgram, &d.programs}, {policy.NewHost, newHosts{&d.hosts}}, {policy.Outbound, &d.outbound},
		{policy.NearLimit, &d.limits},
	}
}

// Due reports whether [Detector.Alerts] has anything to judge.
func (d *Detector) Due(now time.Time) bool {
	for _, s := range d.senses() {
		if s.suspects() && d.paces[s.anomaly].lets(now) {
			return true
		}
	}
	return false
}

// Alerts returns at most one alert of each anomaly. After an alert its anomaly
// keeps quiet for a while, and what is seen meanwhile goes into the next.
func (d *Detector) Alerts(now time.Time, usual Usual) (alerts []Alert) {
	for _, s := range d.senses() {
		if !s.suspects() || !d.paces[s.anomaly].lets(now) {
			continue
		}
		if message, evidence := s.judge(usual); message != "" {
			alerts = append(alerts, Alert{s.anomaly, message, evidence})
			d.paces[s.anomaly] = d.paces[s.anomaly].after(now)
		}
	}
	return alerts
}

// End says that the task has ended, so that nothing is held back any longer.
func (d *Detector) End() { clear(d.paces) }

// A pace spaces out the alerts of one anomaly.
type pace struct {
	quiet time.Duration
	until time.Time
}

func (p pace) lets(now time.Time) bool { return !now.Before(p.until) }

// after doubles the quiet with each alert. A cap on their number would instead
// let a task use its alerts up, and go unwatched.
func (p pace) after(alert time.Time) pace {
	const first, longest = 10 * time.Second, 10 * time.Minute
	quiet := min(max(first, 2*p.quiet), longest)
	return pace{quiet, alert.Add(quiet)}
}
