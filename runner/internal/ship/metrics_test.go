package ship

import (
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"agentgate/store"
)

func (r *rig) scrape(host string) (int, string) {
	request, err := http.NewRequest(http.MethodGet, r.shipper.Status(r.Context()).Metrics, nil)
	r.check(err)
	request.Host = host
	reply, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	r.check(err)
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	r.check(err)
	return reply.StatusCode, string(text)
}

func TestMetricsCountWhatHappens(t *testing.T) {
	r := newRig(t)
	r.add(store.Judged{Kind: store.KindExec, Verdict: store.Deny})
	r.write(FileName, "metrics: 0")
	r.restart()
	request := store.Request{Kind: store.KindCommand, Title: "private", Command: &store.Command{}}
	r.add(
		store.Judged{Kind: store.KindExec, Verdict: store.Deny, Rule: "private"},
		store.Proposed{Proposal: 1, Digest: request.Sum(1), Request: request},
		store.Proposed{Proposal: 2, Digest: request.Sum(1), Request: request},
		store.Decision{Proposal: 1, Digest: request.Sum(1), State: store.Denied},
		store.Connections{Connections: []store.Connection{{Sent: 5, Open: true}, {Sent: 7}}},
	)
	r.scrape("")
	_, text := r.scrape("localhost:1")
	for _, want := range []string{
		`verdicts_total{kind="exec",verdict="deny"} 1`, `decisions_total{kind="command",state="denied"} 1`, `proposals_pending{kind="command"} 1`,
		`decision_wait_seconds_bucket{le="1"} 1`, `decision_wait_seconds_count 1`, `network_bytes_total{direction="sent"} 7`, `tasks_live 1`,
	} {
		if !strings.Contains(text, "\nagentgate_"+want+"\n") || strings.Contains(text, "private") {
			t.Fatalf("no %s in\n%s", want, text)
		}
	}
	if status, _ := r.scrape("rebound.example.com"); status != http.StatusMisdirectedRequest {
		t.Errorf("under another name: %d", status)
	}
}

func TestMetricsWaitForTheirPort(t *testing.T) {
	r := newRig(t)
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	r.check(err)
	r.write(FileName, "metrics: "+taken.Addr().String())
	r.restart()
	if state := r.shipper.Status(t.Context()); !strings.Contains(string(state.MetricsError), "in use") || state.Error != "" {
		t.Errorf("the state is %+v", state)
	}
	taken.Close()
	if !r.shipper.Busy() {
		t.Error("the port was not tried again")
	}
}
