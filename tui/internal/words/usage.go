package words

import (
	"fmt"
	"time"

	"agentgate/store"
	"agentgate/tui/internal/safe"
)

func sampled(e store.Sampled) string {
	var span time.Duration
	var cpu float64
	var peak store.Sample
	for _, s := range e.Samples {
		span, cpu = span+s.Span, cpu+s.CPUs*s.Span.Seconds()
		peak.Memory, peak.Processes, peak.Disk = max(peak.Memory, s.Memory), max(peak.Processes, s.Processes), max(peak.Disk, s.Disk)
	}
	return fmt.Sprintf("used %.1f s of CPU in %s; at most: memory %s, processes %d, disk %s", cpu, Age(span), Size(peak.Memory), peak.Processes, Size(peak.Disk))
}

func aside(e store.Aside) string {
	return fmt.Sprintf("started the %s %s in a sandbox of its own, as user %s", safe.Line(e.For), safe.Command(e.Command), safe.Line(e.User))
}
