package cli

import (
	"fmt"

	"agentgate/runner"
	"agentgate/tui/internal/safe"
	"agentgate/tui/internal/words"
)

// forwardingFacts says how each receiver and the metrics fare. With none set up it is empty.
func (a *app) forwardingFacts(f runner.Forwarding) []words.Fact {
	var lines, metrics []string
	if f.Error != "" {
		lines = append(lines, a.ink.paint(red, "! "+safe.Line(string(f.Error))))
	}
	for _, r := range f.Receivers {
		state := "up to date"
		if r.Behind > 0 {
			state = words.Count(r.Behind, "record") + " behind"
		}
		lines = append(lines, fmt.Sprintf("%s, %s at %s: %s", r.Name, r.Protocol, safe.Line(string(r.Address)), state))
		if r.Error != "" {
			lines = append(lines, a.ink.paint(red, fmt.Sprintf("! failing for %s: %s", words.Age(a.Now().Sub(r.FailingSince)), safe.Line(string(r.Error)))))
		}
	}
	if f.MetricsError != "" {
		metrics = []string{a.ink.paint(red, "! not served: "+safe.Line(string(f.MetricsError)))}
	} else if f.Metrics != "" {
		metrics = []string{f.Metrics}
	}
	return append(labelled("Forwarding", lines...), labelled("Metrics", metrics...)...)
}
