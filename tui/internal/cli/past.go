package cli

import (
	"context"
	"iter"
	"slices"

	"github.com/spf13/cobra"

	"agentgate/boundary/policy"
	"agentgate/runner"
	"agentgate/store"
)

// A pastTask is a task with the requests that the journal holds of it.
type pastTask struct {
	store.Task
	// mounts are the folders whose programs it could not have supplied.
	mounts   []string
	requests []pastRequest
}

// A pastRequest is one thing that a task wanted.
type pastRequest struct {
	kind store.Kind
	// subject is a command's arguments, or one path of a change.
	subject store.Words
	// program is the file that an exec ran, if that is known.
	program store.Text
	// to is where a network request went.
	to policy.Destination
	// refused is set unless the request went ahead or is still pending.
	refused bool
}

// pastTasks reads the task that args name, or else each task of a project,
// removed ones too. An error comes last.
func (a *app) pastTasks(cmd *cobra.Command, journal store.Reader, project string, args []string) iter.Seq2[pastTask, error] {
	return func(yield func(pastTask, error) bool) {
		ctx := cmd.Context()
		only, err := taskIn(ctx, journal, args)
		if err != nil {
			yield(pastTask{}, err)
			return
		}
		found := false
		for record, err := range records(ctx, journal, store.RecordQuery{Task: only, NoOutput: true, NoExecs: true}) {
			if err != nil {
				yield(pastTask{}, err)
				return
			}
			if created, ok := record.Event.(store.Created); ok && (only != 0 || string(created.Project) == project) {
				found = true
				task, err := readPast(ctx, journal, store.Task{ID: record.Task, Setup: created.Setup})
				if !yield(task, err) || err != nil {
					return
				}
			}
		}
		if !found {
			yield(pastTask{}, runner.NotFound.Errorf("no task has run in %s", project).WithHint("run one first, name a task, or name another project with -C"))
		}
	}
}

func readPast(ctx context.Context, journal store.Reader, task store.Task) (pastTask, error) {
	past := pastTask{Task: task}
	for record, err := range records(ctx, journal, store.RecordQuery{Task: task.ID, NoOutput: true}) {
		if err != nil {
			return past, err
		}
		switch e := record.Event.(type) {
		case store.Started:
			for _, mount := range e.Mounts {
				past.mounts = append(past.mounts, string(mount))
			}
		case store.Execs:
			for _, launch := range e.Execs {
				if !launch.ByAgent {
					past.requests = append(past.requests, pastRequest{kind: store.KindExec, subject: launch.Args, program: launch.Program})
				}
			}
		case store.Connections:
			for _, c := range e.Connections {
				if c.Host != "" && !c.Inbound && !c.Open {
					to := policy.Destination{Host: string(c.Host), Port: c.Port, Method: string(c.Method), Path: string(c.Path)}
					past.requests = append(past.requests, pastRequest{kind: store.KindNetwork, subject: store.Words{to.String()}, to: to, refused: c.Rule == ""})
				}
			}
		case store.Called:
			call, err := pastCall(ctx, journal, e)
			if err != nil {
				return past, err
			}
			past.requests = append(past.requests, call)
		case store.Judged:
			// Other verdicts are followed by a proposal or a launch, which say more.
			if e.Verdict == store.Deny && e.Kind != store.KindNetwork || e.Kind == store.KindTask || e.Kind == store.KindMessage {
				past.requests = append(past.requests, pastRequest{kind: e.Kind, subject: e.Subject, refused: e.Verdict == store.Deny})
			}
		case store.Proposed:
			p, err := journal.Proposal(ctx, e.Proposal)
			if err != nil {
				return past, err
			}
			past.requests = append(past.requests, requestsOf(p)...)
		}
	}
	return past, nil
}

func requestsOf(p store.Proposal) (requests []pastRequest) {
	refused := p.State != store.Pending && p.State != store.Approved
	switch {
	case p.Command != nil:
		return []pastRequest{{kind: p.Kind, subject: p.Command.Args, refused: refused}}
	case p.Tool != nil && p.Tool.Call != nil:
		return []pastRequest{{kind: p.Kind, subject: store.Words{string(p.Tool.Call.Name), string(p.Tool.Call.Arguments)}, refused: refused}}
	case p.Exec != nil:
		return []pastRequest{{kind: p.Kind, subject: p.Exec.Args, program: p.Exec.Program, refused: refused}}
	case p.Change == nil:
		return nil
	}
	for _, f := range p.Files {
		leftOut := p.Decision != nil && len(p.Decision.Selection) > 0 &&
			!slices.ContainsFunc(p.Decision.Selection, func(pick store.Pick) bool { return pick.Path == f.Path })
		for _, path := range []store.Text{f.From, f.Path} {
			if path != "" {
				requests = append(requests, pastRequest{kind: p.Kind, subject: store.Words{string(path)}, refused: refused || leftOut})
			}
		}
	}
	return requests
}

// known returns what a policy may know of the task.
func (t pastTask) known() policy.Task {
	return policy.Task{ID: t.ID.String(), Name: t.Name, Command: t.Command, Project: string(t.Project), ReadOnly: t.mounts}
}
