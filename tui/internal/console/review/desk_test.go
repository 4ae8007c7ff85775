package review

import (
	"context"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"
	"github.com/muesli/termenv"

	"agentgate/runner"
	"agentgate/runner/diff"
	"agentgate/store"
	"agentgate/tui/internal/console/guard"
	"agentgate/tui/internal/console/keys"
	"agentgate/tui/internal/console/notice"
	"agentgate/tui/internal/console/theme"
)

// A desk stands in for the console and the supervisor around one review. Its
// clock moves only when a test says so.
type desk struct {
	store.Reader
	testing.TB
	m       *Model
	guard   *guard.Guard
	now     time.Time
	content map[store.Digest]string

	outlook   runner.Outlook
	refusal   error
	approvals []runner.Approval
	denials   []runner.Denial
	outlooks  []runner.Part
	checked   []runner.Part
	offers    []runner.Offer
	refreshes int

	said string
	sent []tea.Msg
}

func newDesk(t testing.TB) *desk {
	d := &desk{TB: t, now: time.Unix(1_800_000_000, 0).UTC(), content: map[store.Digest]string{}}
	d.guard = guard.New(func() time.Time { return d.now })
	return d
}

func (d *desk) put(data string) store.Entry {
	digest := store.Sum([]byte(data))
	d.content[digest] = data
	return store.Entry{Content: digest, Size: int64(len(data)), Mode: 0o644}
}

// file returns a text file, which is added if old is empty.
func (d *desk) file(path, old, now string) store.File {
	f := store.File{Path: store.Text(path), Status: store.Added, Form: store.FormText, After: d.put(now), Hunks: diff.Hunks([]byte(old), []byte(now))}
	if old != "" {
		f.Status, f.Before = store.Modified, d.put(old)
	}
	return f
}

func pending(r store.Request) store.Proposal {
	return store.Proposal{ID: 7, Task: 2, State: store.Pending, Digest: store.Sum([]byte(r.Title)), Rule: "default: ask", Request: r}
}

func changeOf(files ...store.File) store.Proposal {
	origin := store.Origin{Branch: "main", Commit: strings.Repeat("ab12", 10)}
	return pending(store.Request{Kind: store.KindChange, Title: "Retry failed fetches", Change: &store.Change{Files: files, Origin: origin}})
}

func commandOf(args ...string) store.Proposal {
	c := &store.Command{Args: args, Program: store.Text("/usr/bin/" + args[0]), ProgramDigest: store.Sum(nil), Dir: "/src/shop"}
	p := pending(store.Request{Kind: store.KindCommand, Title: store.Text(store.Words(args).String()), Command: c})
	p.Blocking = true
	return p
}

// numbered returns n lines, of which those named, counted from 1, are edited.
func numbered(n int, edited ...int) string {
	lines := make([]string, n)
	for i := range lines {
		lines[i] = fmt.Sprintf("line %d\n", i+1)
	}
	for _, i := range edited {
		lines[i-1] = fmt.Sprintf("line %d edited\n", i)
	}
	return strings.Join(lines, "")
}

// twoFiles is a change with three hunks in a.txt and one in lib/b.txt.
func (d *desk) twoFiles() store.Proposal {
	return changeOf(d.file("a.txt", numbered(60), numbered(60, 10, 30, 50)), d.file("lib/b.txt", "", "new\n"))
}

// create makes the review, and does none of its background work.
func (d *desk) create(p store.Proposal, width, height int) {
	task := store.Task{ID: 2, Setup: store.Setup{Name: "retry", Project: "/src/shop", Command: store.Words{"agent", "add retries"}}}
	d.m = New(Config{Ctx: d.Context(), Reader: d, Theme: theme.New(termenv.TrueColor, true), Keys: keys.Default(), Guard: d.guard}, p, task)
	d.m.client, d.m.outlookDelay = d, 0
	d.m.SetFocus(true)
	d.m.SetSize(width, height)
}

func (d *desk) open(p store.Proposal, width, height int) *desk {
	d.create(p, width, height)
	d.run(d.m.Init())
	return d
}

// run does cmd and all the work that follows, and then draws a frame.
func (d *desk) run(cmd tea.Cmd) {
	d.work(cmd)
	d.screen()
}

func (d *desk) work(cmd tea.Cmd) {
	for queue := []tea.Cmd{cmd}; len(queue) > 0; queue = queue[1:] {
		if queue[0] == nil {
			continue
		}
		switch msg := queue[0]().(type) {
		case tea.BatchMsg:
			queue = append(queue, msg...)
		case notice.Work:
			queue = append(queue, msg.Run)
		case notice.Message:
			d.said = msg.Text
		case Closed, Decided, Replaced:
			d.sent = append(d.sent, msg)
		default:
			queue = append(queue, d.m.Update(msg))
		}
	}
}

func (d *desk) screen() string {
	view := d.m.View()
	d.guard.Frame()
	return ansi.Strip(view)
}

func (d *desk) resize(width, height int) {
	d.m.SetSize(width, height)
	d.run(d.m.Update(nil))
}

func keyNamed(name string) tea.KeyMsg {
	for _, t := range []tea.KeyType{tea.KeyEnter, tea.KeyEsc, tea.KeyTab, tea.KeyPgDown, tea.KeyPgUp} {
		if name == t.String() {
			return tea.KeyMsg{Type: t}
		}
	}
	if name == "space" {
		return tea.KeyMsg{Type: tea.KeySpace, Runes: []rune{' '}}
	}
	return tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(name)}
}

// send delivers a key after a pause.
func (d *desk) send(pause time.Duration, k tea.KeyMsg) {
	d.now, d.said = d.now.Add(pause), ""
	d.guard.Press(k)
	d.run(d.m.Update(k))
}

// press delivers keys, named with spaces between, at a deliberate pace.
func (d *desk) press(names string) *desk {
	for name := range strings.FieldsSeq(names) {
		d.send(time.Second, keyNamed(name))
	}
	return d
}

func (d *desk) typeIn(text string) *desk {
	for _, r := range text {
		d.send(80*time.Millisecond, keyNamed(string(r)))
	}
	return d
}

func (d *desk) shows(wants ...string) *desk {
	d.Helper()
	screen := d.screen()
	for _, want := range wants {
		if !strings.Contains(screen, want) {
			d.Fatalf("no %q in\n%s", want, screen)
		}
	}
	return d
}

func (d *desk) lacks(text string) *desk {
	d.Helper()
	if screen := d.screen(); strings.Contains(screen, text) {
		d.Fatalf("%q in\n%s", text, screen)
	}
	return d
}

func (d *desk) undecided() *desk {
	d.Helper()
	if len(d.approvals)+len(d.denials) > 0 {
		d.Fatalf("decided: %+v %+v", d.approvals, d.denials)
	}
	return d
}

// approved returns the one approval, which must bind the digest on screen.
func (d *desk) approved() runner.Approval {
	d.Helper()
	if len(d.approvals) != 1 || len(d.denials) > 0 {
		d.Fatalf("%d approvals and %d denials, after %q on\n%s", len(d.approvals), len(d.denials), d.said, d.screen())
	}
	a := d.approvals[0]
	if a.Proposal != d.m.proposal.ID || len(a.Digest) != 64 {
		d.Fatalf("approved %s with digest %q", a.Proposal, a.Digest)
	}
	d.shows(a.Digest[:12])
	return a
}

func (d *desk) decided(decision store.Decision, by store.Actor) store.Proposal {
	p := d.m.proposal
	p.State, p.Decision, p.DecidedBy, p.DecidedAt = decision.State, &decision, by, d.now
	return p
}

func (d *desk) Content(_ context.Context, digest store.Digest) (io.ReadCloser, error) {
	if data, ok := d.content[digest]; ok {
		return io.NopCloser(strings.NewReader(data)), nil
	}
	return nil, store.ErrNotFound
}

func (d *desk) Approve(_ context.Context, a runner.Approval) (store.Proposal, error) {
	if d.refusal != nil {
		return store.Proposal{}, d.refusal
	}
	d.approvals = append(d.approvals, a)
	return d.decided(store.Decision{State: store.Approved, Selection: a.Selection, Comments: a.Comments, Withhold: a.Withhold}, store.Operator("ada")), nil
}

func (d *desk) Deny(_ context.Context, denial runner.Denial) (store.Proposal, error) {
	if d.refusal != nil {
		return store.Proposal{}, d.refusal
	}
	d.denials = append(d.denials, denial)
	return d.decided(store.Decision{State: store.Denied, Reason: denial.Reason, Comments: denial.Comments}, store.Operator("ada")), nil
}

func (d *desk) Outlook(_ context.Context, part runner.Part) (runner.Outlook, error) {
	d.outlooks = append(d.outlooks, part)
	return d.outlook, nil
}

func (d *desk) Check(_ context.Context, part runner.Part) ([]store.CheckResult, error) {
	d.checked = append(d.checked, part)
	result := store.CheckResult{Name: "test", Command: store.Words{"go", "test"}, ExitCode: 1, Took: time.Second, Output: d.put("FAIL\tshop\x1b[0m\n").Content}
	d.outlook.Checks = standing([]store.CheckResult{result})
	return []store.CheckResult{result}, nil
}

func (d *desk) Refresh(context.Context, store.TaskID) (runner.Refreshed, error) {
	d.refreshes++
	return runner.Refreshed{Updated: 1, Conflicts: []store.Text{"a.txt"}, Proposal: 8}, nil
}

func (d *desk) Offer(_ context.Context, offer runner.Offer) (runner.Offered, error) {
	d.offers = append(d.offers, offer)
	return runner.Offered{Proposal: &store.Proposal{ID: 9}}, nil
}
