package policy

import (
	"fmt"
	"slices"
	"strings"

	"agentgate/boundary/shell"
)

// Kinds returns the kinds of request that [Policy.Explain] takes.
func Kinds() []string {
	return []string{"read", "write", "exec", "command", "network", "tool", "task", "message"}
}

// Explain judges a request as a person writes it: a path for read and write,
// a shell string for exec, command and task, a host or URL for network, and a
// pair for message. A path
// that ends in a slash stands for the files in that folder.
func (p *Policy) Explain(kind, subject string) (Ruling, error) {
	if !slices.Contains(Kinds(), kind) {
		return Ruling{}, &Error{Message: fmt.Sprintf("%q is not a kind of request", kind), Hint: choices(kind, Kinds())}
	}
	if strings.TrimSpace(subject) == "" {
		return Ruling{}, &Error{Message: "there is nothing to judge", Hint: "give a path or a command"}
	}
	if (kind == "read" || kind == "write") && strings.HasSuffix(subject, "/") {
		subject += "*" // stands for a file of any other name
	}
	switch kind {
	case "read":
		return p.Read(subject), nil
	case "write":
		return p.Write(subject), nil
	case "tool":
		return p.explainTool(subject)
	case "exec":
		return p.ExecScript(subject), nil
	case "network":
		return p.explainNetwork(subject)
	case "task":
		return p.judge(request{child: true, parts: shell.Script(subject)}), nil
	case "message":
		return p.explainMessage(subject)
	case "command":
		return p.judge(request{host: true, parts: shell.Script(subject)}), nil
	}
	return Ruling{Verdict: Deny, Rule: "this version has no " + kind + " gateway"}, nil
}

// An Example is a request with the verdict that the policy's author expects.
type Example struct {
	// Line is where it stands in the policy's file.
	Line          int
	Kind, Subject string
	Role, Phase   string
	Expect        Verdict

	column int
}

// A Result is the ruling on an example.
type Result struct {
	Example
	Got Ruling
}

// Passed reports whether the verdict is the expected one.
func (r Result) Passed() bool { return r.Got.Verdict == r.Expect }

// Test judges the examples under the policy's tests key.
func (p *Policy) Test() ([]Result, error) {
	var results []Result
	for _, e := range p.project.examples {
		r := Result{Example: e}
		q, err := p.Tighten(e.Role, e.Phase)
		if err == nil {
			r.Got, err = q.Explain(e.Kind, e.Subject)
		}
		if fault, ok := err.(*Error); ok { //nolint:errorlint // both return it bare
			return nil, &Error{p.recipe.Source.Name, e.Line, e.column, fault.Message, fault.Hint}
		}
		results = append(results, r)
	}
	return results, nil
}

func (d *decoder) examples(v value) (examples []Example) {
	const hint = `write {exec: "git push", expect: deny}, with one of read, write, exec, command, network, tool, task and message`
	d.items(v, func(v value) {
		e := Example{Line: v.Line, column: v.Column + d.source.Indent}
		known := fields{
			"expect": func(v value) { e.Expect = oneOf(d, v, Allow, Ask, Deny) },
			"role":   func(v value) { e.Role = d.text(v) },
			"phase":  func(v value) { e.Phase = d.text(v) },
		}
		for _, kind := range Kinds() {
			known[kind] = func(v value) {
				if e.Kind != "" {
					d.fail(v, hint, "this test has two requests")
				}
				e.Kind, e.Subject = kind, d.text(v)
			}
		}
		if d.fields(v, known); strings.TrimSpace(e.Subject) == "" || e.Expect == "" {
			d.fail(v, hint, "this test needs a request and the verdict to expect")
		}
		examples = append(examples, e)
	})
	return examples
}
