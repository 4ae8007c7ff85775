package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"agentgate/boundary/policy"
	"agentgate/store"
	"agentgate/tui/internal/safe"
	"agentgate/tui/internal/words"
)

func (a *app) simulateCommand() *cobra.Command {
	var flags policyFlags
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "simulate [TASK]",
		Short: "List the past requests that a policy would answer differently",
		Long: `Judge the requests of one task, or of all the project's, under the project's policy
as it is now or under --policy. List those whose verdict would differ from that
of the policy that the task had. Reads are not recorded, so they are not judged.`,
		Args:              takes(0, 1, "task"),
		ValidArgsFunction: a.completeFirst(tasksThat(anyTask)),
		RunE: func(cmd *cobra.Command, args []string) error {
			loaded, err := a.loadPolicy(cmd, flags)
			if err != nil {
				return err
			}
			journal, err := a.journal(cmd)
			if err != nil {
				return err
			}
			s, err := slowly(a, "judging past requests", func() (*simulation, error) {
				s := &simulation{journal: journal, policy: loaded.Policy, seen: map[string]*shift{}}
				for task, err := range a.pastTasks(cmd, journal, loaded.root, args) {
					if err == nil {
						err = s.add(cmd.Context(), task)
					}
					if err != nil {
						return nil, err
					}
				}
				return s, nil
			})
			if err != nil {
				return err
			}
			if asJSON {
				return a.printJSON(orEmpty(s.shifts))
			}
			a.printSimulation(s)
			return nil
		},
	}
	flags.addTo(cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON array")
	addJournalFlag(cmd)
	return cmd
}

// A shift is a request whose verdict would change.
type shift struct {
	Kind    store.Kind     `json:"kind"`
	Subject store.Words    `json:"subject"`
	Was     policy.Verdict `json:"was"`
	Verdict policy.Verdict `json:"verdict"`
	Rule    store.Text     `json:"rule"`
	Tasks   []store.TaskID `json:"tasks"`
}

// A simulation compares a policy with those that tasks ran under. Both sides
// are judged afresh, so a grant or an approval does not show as a difference.
type simulation struct {
	journal store.Reader
	policy  *policy.Policy
	tasks   int
	// seen holds each distinct request with its verdicts.
	seen   map[string]*shift
	shifts []*shift
}

func (s *simulation) add(ctx context.Context, task pastTask) error {
	frozen, err := store.ReadContent(ctx, s.journal, task.Policy.Digest)
	if err != nil {
		return err
	}
	then, err := policy.Thaw(frozen)
	now := s.policy
	if err == nil {
		now, err = now.Like(then)
	}
	if err != nil {
		return policyError(err)
	}
	then, now = then.For(task.known()), now.For(task.known())
	s.tasks++
	for _, request := range task.requests {
		was, ruling := request.judgedBy(then).Verdict, request.judgedBy(now)
		key := append(store.Words{string(request.kind), string(was), string(ruling.Verdict)}, request.subject...).String()
		found := s.seen[key]
		if found == nil {
			found = &shift{Kind: request.kind, Subject: request.subject, Was: was, Verdict: ruling.Verdict, Rule: store.Text(ruling.Rule)}
			if s.seen[key] = found; was != ruling.Verdict {
				s.shifts = append(s.shifts, found)
			}
		}
		if !slices.Contains(found.Tasks, task.ID) {
			found.Tasks = append(found.Tasks, task.ID)
		}
	}
	return nil
}

func (r pastRequest) judgedBy(p *policy.Policy) policy.Ruling {
	switch {
	case r.kind == store.KindChange && len(r.subject) > 0:
		return p.Write(r.subject[0])
	case r.kind == store.KindNetwork:
		route := p.Network(r.to)
		return policy.Ruling{Verdict: route.Verdict, Rule: route.Rule}
	case r.kind == store.KindTool:
		return r.judgedAsTool(p)
	case r.kind == store.KindTask:
		return p.Task(r.subject)
	case r.kind == store.KindMessage:
		pair, _ := policy.ParsePair(strings.Join(r.subject, " ")) // the supervisor wrote it
		return p.Message(pair, "")
	case r.kind == store.KindCommand:
		return p.Command(r.subject)
	case r.program != "":
		return p.Launch(string(r.program), r.subject)
	}
	return p.Exec(r.subject)
}

func (a *app) printSimulation(s *simulation) {
	rows := [][]string{a.headings("WAS", "NOW", "KIND", "TASKS", "SUBJECT", "RULE")}
	for _, c := range s.shifts {
		rows = append(rows, []string{
			a.paintVerdict(c.Was), a.paintVerdict(c.Verdict), safe.Line(string(c.Kind)),
			shorten(joinIDs(c.Tasks), 20), shorten(safe.Command(c.Subject), 48), safe.Line(string(c.Rule)),
		})
	}
	if len(s.shifts) > 0 {
		a.printTable("", append(rows, []string{""}))
	}
	a.printf("%d of %s in %s would get another verdict", len(s.shifts), words.Count(len(s.seen), "distinct request"), words.Count(s.tasks, "task"))
}
