package audit

import (
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"agentgate/boundary/credential"
	"agentgate/store"
	"agentgate/tui/internal/safe"
	"agentgate/tui/internal/words"
)

// A summary is for reading, and a forge limits its length. Each cut is marked.
const (
	mostItems   = 50
	mostColumns = 200
	mostBytes   = 60_000
)

// code sets one escaped line where Markdown, HTML and a forge's mentions and
// links do nothing. It must not stand in a table, whose bars a code span does not protect.
func code(line string) string {
	line = ansi.Truncate(line, mostColumns, " [cut]")
	if strings.TrimSpace(line) == "" {
		return "(blank)"
	}
	longest, run := 0, 0
	for _, b := range []byte(line) {
		if run++; b != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	if longest > 0 || line[0] == ' ' {
		line = " " + line + " "
	}
	fence := strings.Repeat("`", longest+1)
	return fence + line + fence
}

func codeOf[T ~string](text T) string { return code(safe.Line(string(text))) }

// A page is Markdown that stops short of mostBytes.
type page struct {
	strings.Builder
	cut bool
}

func (p *page) line(format string, args ...any) {
	line := fmt.Sprintf(format+"\n", args...)
	if p.cut = p.cut || p.Len()+len(line) > mostBytes; !p.cut {
		p.WriteString(line)
	}
}

func (p *page) list(indent string, items []string) {
	for _, item := range items[:min(len(items), mostItems)] {
		p.line("%s- %s", indent, item)
	}
	if more := len(items) - mostItems; more > 0 {
		p.line("%s- and %d more", indent, more)
	}
}

func (p *page) section(title string, items []string) {
	if len(items) > 0 {
		p.line("\n### %s\n", title)
		p.list("", items)
	}
}

// WriteSummary writes what one task did and what was decided, as Markdown for a
// pull request. It holds no output and no diff.
func WriteSummary(w io.Writer, task store.Task, proposals []store.Proposal, records Records) error {
	var seen sightings
	for record, err := range records {
		if err != nil {
			return err
		}
		seen.add(record)
	}
	p := &page{}
	p.line("## Task %s\n", codeOf(task.Label()))
	p.list("", taskFacts(task))
	for i, proposal := range proposals {
		if i == 0 {
			p.line("\n### Proposals\n")
		}
		p.proposal(proposal)
	}
	p.section("Denied by policy", seen.denied.items())
	p.section("Hosts reached", seen.hosts.items())
	p.section("Tools called", seen.tools.items())
	p.section("Credentials used", seen.credentials.items())
	p.section("Alerts", seen.alerts)
	p.section("Not recorded", seen.gaps.items())
	if p.cut {
		fmt.Fprintf(p, "\nThis summary was cut at %d bytes. `agentgate replay %s` has the rest.\n", mostBytes, task.ID)
	}
	fmt.Fprintf(p, "\nThe task's last record is number %d, with the hash `%s`.\n", seen.last.Seq, seen.last.Hash)
	_, err := io.WriteString(w, p.String())
	return err
}

func taskFacts(t store.Task) []string {
	state := codeOf(t.State)
	if t.ExitCode != nil {
		state += fmt.Sprintf(", with exit code %d, after %s", *t.ExitCode, words.Age(t.Ended.Sub(t.Created)))
	}
	policy := codeOf(path.Base(string(t.Policy.Source))) + ", digest `" + t.Policy.Digest.Short() + "`"
	if narrowing := words.Narrowing(t.Policy); narrowing != "" {
		policy += ", " + code(narrowing)
	}
	facts := []string{"**Command:** " + code(safe.Command(t.Command)), "**Started:** " + utc(t.Created), "**State:** " + state, "**Policy:** " + policy}
	if t.Origin.Commit != "" {
		facts = append(facts, "**Based on:** "+codeOf(strings.TrimSpace(fmt.Sprintf("%s %.12s", t.Origin.Branch, t.Origin.Commit))))
	}
	return facts
}

func utc(t time.Time) string { return t.UTC().Format(time.DateTime) + " UTC" }

func (p *page) proposal(proposal store.Proposal) {
	p.line("- **%s** %s %s: %s", proposal.ID, codeOf(proposal.State), codeOf(proposal.Kind), codeOf(proposal.Title))
	facts := []string{fmt.Sprintf("Digest `%s`, asked by the rule %s", proposal.Digest.Short(), codeOf(proposal.Rule))}
	if proposal.Reason != "" && proposal.Reason != proposal.Title {
		facts = append(facts, "The task says: "+codeOf(proposal.Reason))
	}
	if d := proposal.Decision; d != nil {
		fact := fmt.Sprintf("Decided by %s at %s", code(words.Actor(proposal.DecidedBy)), utc(proposal.DecidedAt))
		if d.Reason != "" {
			fact += ": " + codeOf(d.Reason)
		}
		facts = append(facts, fact)
		if d.Landing != nil && d.Landing.Commit != nil {
			facts = append(facts, "Landed as "+code(words.Commit(*d.Landing.Commit)))
		}
	}
	if o := proposal.Outcome; o != nil && (o.Error != "" || o.ExitCode != nil) {
		facts = append(facts, "Outcome: "+code(words.Outcome(*o)))
	}
	for _, check := range proposal.Checks {
		facts = append(facts, "Check: "+code(words.Check(check)))
	}
	for _, risk := range proposal.Risks {
		facts = append(facts, "**Risk:** "+code(words.Risk(risk)))
	}
	p.list("  ", facts)
	if proposal.Change != nil && proposal.State != store.Cancelled {
		p.line("  - %s", words.Totals(proposal.Change))
		p.list("    ", fileItems(proposal))
	}
}

func fileItems(p store.Proposal) (items []string) {
	picks := map[store.Text]store.Pick{}
	if p.Decision != nil {
		for _, pick := range p.Decision.Selection {
			picks[pick.Path] = pick
		}
	}
	for _, f := range p.Files {
		item := codeOf(f.Status) + " " + code(safe.Path(string(f.Path)))
		if f.From != "" {
			item += " from " + code(safe.Path(string(f.From)))
		}
		if added, removed := f.Counts(); added+removed > 0 {
			item += fmt.Sprintf(" (+%d -%d)", added, removed)
		}
		if pick, picked := picks[f.Path]; !picked && len(picks) > 0 {
			item += ", **left out**"
		} else if len(pick.Hunks) > 0 {
			item += fmt.Sprintf(", **only %d of %s**", len(pick.Hunks), words.Count(len(f.Hunks), "hunk"))
		}
		items = append(items, item)
	}
	return items
}

// A tally counts items that are Markdown already.
type tally map[string]int

func (t *tally) add(item string) {
	if *t == nil {
		*t = tally{}
	}
	(*t)[item]++
}

func (t tally) items() []string {
	items := slices.Sorted(maps.Keys(t))
	for i, item := range items {
		if t[item] > 1 {
			items[i] += fmt.Sprintf(", %d times", t[item])
		}
	}
	return items
}

// sightings are what a task's records tell beyond its proposals.
type sightings struct {
	denied, hosts, tools, credentials, gaps tally
	alerts                                  []string
	last                                    store.Record
}

func (s *sightings) add(r store.Record) {
	s.last = r
	switch e := r.Event.(type) {
	case store.Judged:
		if e.Verdict == store.Deny {
			s.denied.add(fmt.Sprintf("%s %s, by the rule %s", codeOf(e.Kind), code(safe.Command(e.Subject)), codeOf(e.Rule)))
		}
	case store.Connections:
		for _, c := range e.Connections {
			if c.Rule != "" && !c.Inbound && !c.Open {
				s.hosts.add(codeOf(fmt.Sprintf("%s:%d", c.Host, c.Port)))
			}
		}
		s.gap(e.Cut, "Connections past the limit")
	case store.Execs:
		s.gap(e.Cut, "Programs past the limit")
	case store.Output:
		s.gap(e.Cut, "Output past the limit")
	case store.Called:
		s.tools.add(codeOf(e.Name))
	case store.Credential:
		if credential.Step(e.Step) == credential.Used {
			s.credentials.add(codeOf(e.Name))
		}
	case store.Alert:
		s.alerts = append(s.alerts, code(words.Alert(e)))
	}
}

func (s *sightings) gap(is bool, what string) {
	if is {
		s.gaps.add(what)
	}
}
