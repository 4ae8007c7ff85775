package cli

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"agentgate/boundary/policy"
	"agentgate/boundary/shell"
	"agentgate/runner"
	"agentgate/tui/internal/safe"
)

func (a *app) policyExplainCommand() *cobra.Command {
	var flags policyFlags
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "explain KIND SUBJECT",
		Short: "Say what the policy would answer to a request, and by which rule",
		Long: `Say what the policy would answer to a request, and by which rule. KIND is read or
write for a path, exec for a program in the sandbox, command for a host command,
network for a host or a URL, tool for SERVER__TOOL and any arguments as JSON,
task for the command of a child, or message for a pair such as 'child -> parent'.
One SUBJECT is read as a shell string, and several as exact arguments.`,
		Example: `  agentgate policy explain read .env
  agentgate policy explain exec 'git status && rm -r build'
  agentgate policy explain --role reader command -- git push --force`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) < 2 {
				return errors.New("policy explain needs a kind and a subject")
			}
			return nil
		},
		ValidArgsFunction: func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
			if len(args) == 0 {
				return policy.Kinds(), cobra.ShellCompDirectiveNoFileComp
			}
			return nil, cobra.ShellCompDirectiveDefault
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := refuseEmpty(cmd, "role", "phase"); err != nil {
				return err
			}
			p, err := a.loadPolicy(cmd, flags)
			if err != nil {
				return err
			}
			subject, err := p.subject(args[0], args[1:])
			if err != nil {
				return err
			}
			ruling, err := p.Explain(args[0], subject)
			if err != nil {
				return policyError(err)
			}
			if asJSON {
				return a.printJSON(explanationOf(ruling))
			}
			a.printRuling(ruling)
			return nil
		},
	}
	flags.addTo(cmd)
	cmd.Flags().StringVar(&flags.role, "role", "", "narrow the policy to this `ROLE`")
	cmd.Flags().StringVar(&flags.phase, "phase", "", "narrow the policy to this `PHASE`")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

// subject returns typed words as the policy takes them: a path from the
// project's top, with a last slash for a folder, or one shell string.
func (p loadedPolicy) subject(kind string, typed []string) (string, error) {
	isPath := kind == "read" || kind == "write"
	switch {
	case len(typed) > 1 && isPath:
		return "", runner.Invalid.Errorf("%s takes one path, but got %s", kind, safe.Command(typed)).WithHint("put a path with spaces in quotes")
	case kind == "tool" || kind == "message":
		return strings.Join(typed, " "), nil
	case len(typed) > 1:
		quoted := make([]string, len(typed))
		for i, word := range typed {
			quoted[i] = shell.Quote(word)
		}
		return strings.Join(quoted, " "), nil
	case !isPath || typed[0] == "":
		return typed[0], nil
	}
	file := filepath.Join(p.dir, typed[0])
	if filepath.IsAbs(typed[0]) {
		file = filepath.Clean(typed[0])
		if folder, err := filepath.EvalSymlinks(filepath.Dir(file)); err == nil {
			file = filepath.Join(folder, filepath.Base(file))
		}
	}
	name, err := filepath.Rel(p.root, file)
	if info, statErr := os.Lstat(file); statErr == nil && info.IsDir() || strings.HasSuffix(typed[0], "/") {
		name += "/"
	}
	return name, err
}

// An explanation is a ruling in JSON.
type explanation struct {
	Verdict policy.Verdict  `json:"verdict"`
	Rule    string          `json:"rule"`
	Parts   []explainedPart `json:"parts,omitempty"`
	Grants  []string        `json:"grants,omitempty"`
}

type explainedPart struct {
	Text    string         `json:"text"`
	Kind    shell.Kind     `json:"kind"`
	Verdict policy.Verdict `json:"verdict"`
	Rule    string         `json:"rule"`
	Decided bool           `json:"decided"`
}

func explanationOf(r policy.Ruling) explanation {
	e := explanation{Verdict: r.Verdict, Rule: r.Rule, Grants: r.Grants()}
	for _, part := range r.Parts {
		e.Parts = append(e.Parts, explainedPart{part.String(), part.Kind, part.Verdict, part.Rule, part.Decided})
	}
	return e
}

func (a *app) printRuling(r policy.Ruling) {
	a.printf("%s  %s", a.paintVerdict(r.Verdict), safe.Line(r.Rule))
	if len(r.Parts) < 2 {
		return
	}
	var rows [][]string
	for _, part := range r.Parts {
		mark, verdict := " ", a.paintVerdict(part.Verdict)
		if part.Decided {
			mark = ">"
		}
		if part.Kind == shell.Passive && part.Rule == "" {
			verdict = a.ink.paint(faint, "-")
		}
		rows = append(rows, []string{mark + " " + verdict, safe.Line(part.String()), a.ink.paint(faint, safe.Line(part.Rule))})
	}
	a.printTable("", rows)
}

func (a *app) paintVerdict(v policy.Verdict) string {
	return a.ink.paint(map[policy.Verdict]style{policy.Allow: green, policy.Ask: yellow, policy.Deny: red}[v], string(v))
}
