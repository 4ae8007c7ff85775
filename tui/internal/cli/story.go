package cli

import (
	"context"
	"errors"
	"strings"

	"agentgate/store"
	"agentgate/tui/internal/safe"
	"agentgate/tui/internal/words"
)

// storyIndent sets details apart from the records that they belong to.
const storyIndent = "      "

// A story tells a journal as text: each record on a line, with its details
// beneath it.
type story struct {
	*app
	journal store.Reader
	tasks   map[store.TaskID]store.Task
	// output is the stream that was heard last. Its line may be unfinished.
	output *margin
}

func (a *app) tellStory(ctx context.Context, journal store.Reader, task store.TaskID) error {
	s := story{app: a, journal: journal, tasks: map[store.TaskID]store.Task{}, output: &margin{app: a}}
	for record, err := range records(ctx, journal, store.RecordQuery{Task: task}) {
		if err == nil {
			err = s.tell(ctx, record)
		}
		if err != nil {
			s.output.flush()
			return err
		}
	}
	s.output.flush()
	report, err := a.verify(ctx, journal, store.AuditQuery{Task: task})
	if err != nil {
		return err
	}
	if report.Records > 0 {
		a.printf("")
	}
	a.printReport(report)
	return nil
}

func (s *story) tell(ctx context.Context, r store.Record) error {
	if output, ok := r.Event.(store.Output); ok {
		s.tellOutput(r.Task, output)
		return nil
	}
	s.output.flush()
	s.printRecord(r)
	switch e := r.Event.(type) {
	case store.Created:
		s.tasks[r.Task] = store.Task{ID: r.Task, Setup: e.Setup}
	case store.Started:
		s.printFacts(storyIndent, append(labelled("Image", safe.Line(string(e.Image))), labelled("Locks", safe.Line(strings.Join(e.Locks, ", ")))...))
		if len(e.Unenforced) > 0 {
			s.printFacts(storyIndent, labelled("Lacks", safe.Line(strings.Join(e.Unenforced, ", "))))
		}
	case store.Proposed:
		return s.tellProposal(ctx, store.Proposal{ID: e.Proposal, Task: r.Task, Digest: e.Digest, Request: e.Request})
	case store.Decision:
		s.printFacts(storyIndent, labelled("Comments", commentsOf(e)...))
	case store.Connections:
		for _, c := range e.Connections {
			if len(e.Connections) > 1 || e.Cut {
				s.printf("%s%s", storyIndent, words.Connection(c))
			}
		}
	case store.Execs:
		for _, launch := range e.Execs {
			s.printf("%s%s", storyIndent, words.Launch(launch))
		}
	case store.Called:
		return s.tellContent(ctx, "in ", e.Input)
	case store.Answered:
		return s.tellContent(ctx, "out", e.Output)
	case store.Sent:
		s.printFacts(storyIndent, words.MessageText(e.Text))
	case store.Received:
		s.printFacts(storyIndent, words.MessageText(e.Text))
	case store.Alert:
		s.printFacts(storyIndent, labelled("Evidence", escapeEach(e.Evidence)...))
	case store.Tightened:
		s.printFacts(storyIndent, labelled("Policy", escapeEach(e.Policy.Summary)...))
	case store.CheckResult:
		return s.tellContent(ctx, "check", e.Output)
	case store.Outcome:
		err := errors.Join(s.tellContent(ctx, "out", e.Stdout), s.tellContent(ctx, "err", e.Stderr))
		if e.Cut {
			s.aside("the rest of the output was past the limit, and is not recorded")
		}
		return err
	}
	return nil
}

func (s *story) tellOutput(task store.TaskID, output store.Output) {
	names := map[store.Stream]string{store.Stdin: " in ", store.Stdout: " out", store.Stderr: " err"}
	for _, chunk := range output.Chunks {
		if len(chunk.Data) == 0 {
			continue
		}
		if prefix := storyIndent + task.String() + names[chunk.Stream] + " │ "; prefix != s.output.prefix {
			s.output.flush()
			s.output.prefix, s.output.fromTerminal = prefix, s.tasks[task].Terminal != store.Size{}
		}
		s.output.add(chunk.Data)
	}
	if output.Cut {
		s.output.flush()
		s.aside("the rest of the output was past limits.output, and is not recorded")
	}
}

func (s *story) tellProposal(ctx context.Context, p store.Proposal) error {
	s.printFacts(storyIndent, s.requestFacts(p, s.tasks[p.Task]))
	if p.Change == nil {
		return nil
	}
	s.printf("%s%s", storyIndent, words.Totals(p.Change))
	s.printFiles(storyIndent, p.Request)
	defer s.printf("")
	return s.printDiff(ctx, storyIndent, s.journal, p.Request, s.excuseAbsent)
}

func (s *story) tellContent(ctx context.Context, name string, d store.Digest) error {
	return s.excuseAbsent(s.printContent(ctx, storyIndent+name+" │ ", s.journal, d))
}

// excuseAbsent lets the story go on past content that a copy of the journal
// lacks. If it ought to be there, the verification at the end says so.
func (s *story) excuseAbsent(err error) error {
	if errors.Is(err, store.ErrNotFound) {
		s.aside("this content is not in this copy of the journal")
		return nil
	} else if errors.Is(err, errTooLarge) {
		s.aside(errTooLarge.Error())
		return nil
	}
	return err
}

func (s *story) aside(text string) { s.printf("%s%s", storyIndent, s.ink.paint(yellow, "("+text+")")) }
