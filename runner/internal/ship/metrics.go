package ship

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"agentgate/runner"
	"agentgate/store"
)

// A series holds one metric's values by their labels, as those are written.
type series map[string]float64

// label never gets a task's text.
func label[T ~string](name string, value T) string {
	return name + `="` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(string(value)) + `"`
}

// An exposition is Prometheus's text format. The client library would cost every
// start of the program more than these few lines do.
type exposition struct{ bytes.Buffer }

func (e *exposition) family(name, kind, help string, values series) {
	fmt.Fprintf(e, "# HELP agentgate_%s %s\n# TYPE agentgate_%[1]s %[3]s\n", name, help, kind)
	for _, labels := range slices.Sorted(maps.Keys(values)) {
		e.sample(name, labels, values[labels])
	}
}

func (e *exposition) sample(name, labels string, value float64) {
	if labels != "" {
		labels = "{" + labels + "}"
	}
	fmt.Fprintf(e, "agentgate_%s%s %s\n", name, labels, strconv.FormatFloat(value, 'f', -1, 64))
}

func (s *Shipper) metrics(ctx context.Context) ([]byte, error) {
	var e exposition
	e.family("build_info", "gauge", "The supervisor's version.", series{label("version", runner.Version()): 1})
	e.family("goroutines", "gauge", "The supervisor's goroutines.", series{"": float64(runtime.NumGoroutine())})
	if err := s.counters.expose(ctx, s.journal, &e); err != nil {
		return nil, err
	}
	if err := exposeState(ctx, s.journal, &e); err != nil {
		return nil, err
	}
	up, behind, sent := series{}, series{}, series{}
	for _, r := range s.Status(ctx).Receivers {
		name := label("receiver", r.Name)
		if up[name], behind[name], sent[name] = 1, float64(r.Behind), float64(r.Sent); r.Error != "" {
			up[name] = 0
		}
	}
	e.family("receiver_up", "gauge", "Whether the last try to forward went well.", up)
	e.family("receiver_behind_records", "gauge", "Records after the receiver's cursor.", behind)
	e.family("receiver_sent_records_total", "counter", "Records that the receiver has taken.", sent)
	return e.Bytes(), nil
}

func (c *counters) expose(ctx context.Context, journal *store.Journal, e *exposition) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.catchUp(ctx, journal); err != nil {
		return err
	}
	e.family("verdicts_total", "counter", "Recorded verdicts. Only a task's first use of a rule that allows is one.", c.verdicts)
	e.family("decisions_total", "counter", "Decisions on proposals.", c.decisions)
	e.family("tasks_ended_total", "counter", "Ends of tasks.", c.ends)
	e.family("alerts_total", "counter", "Alerts, by the policy's response.", c.alerts)
	e.family("network_bytes_total", "counter", "Bytes of the connections that have ended, as seen from the sandbox.", c.traffic)
	e.family("decision_wait_seconds", "histogram", "Time from a proposal to its approval or denial.", nil)
	for i, bound := range waitBounds {
		e.sample("decision_wait_seconds_bucket", label("le", strconv.FormatFloat(bound, 'f', -1, 64)), c.waits[i])
	}
	all := c.waits[len(waitBounds)]
	e.sample("decision_wait_seconds_bucket", label("le", "+Inf"), all)
	e.sample("decision_wait_seconds_sum", "", c.waitSum)
	e.sample("decision_wait_seconds_count", "", all)
	return nil
}

func exposeState(ctx context.Context, journal *store.Journal, e *exposition) error {
	live, err := journal.Live(ctx)
	if err != nil {
		return err
	}
	last, err := journal.Last(ctx)
	if err != nil {
		return err
	}
	proposals, err := journal.Proposals(ctx, store.ProposalQuery{Pending: true})
	if err != nil {
		return err
	}
	pending, oldest := series{}, 0.0
	for _, kind := range store.Kinds() {
		pending[label("kind", kind)] = 0
	}
	for _, p := range proposals {
		pending[label("kind", p.Kind)]++
		oldest = max(oldest, time.Since(p.Created).Seconds())
	}
	e.family("tasks_live", "gauge", "Tasks that have a sandbox.", series{"": float64(len(live))})
	e.family("proposals_pending", "gauge", "Proposals that wait for a decision.", pending)
	e.family("oldest_pending_seconds", "gauge", "The age of the oldest of them, or 0.", series{"": oldest})
	e.family("journal_records_total", "counter", "The number of the journal's last record.", series{"": float64(last)})
	return nil
}
