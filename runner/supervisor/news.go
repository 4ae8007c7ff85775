package supervisor

import (
	"fmt"
	"slices"
	"strings"

	"agentgate/store"
)

// news tells a task what became of its proposal, and why.
func news(p store.Proposal) store.Text {
	d := p.Decision
	var text strings.Builder
	switch {
	case p.State == store.Undone:
		return store.Text(fmt.Sprintf("%s was undone by the operator; its changes are still staged, and return only if edited again", p.ID))
	case p.State == store.Expired:
		fmt.Fprintf(&text, "%s expired", p.ID)
	case len(d.Selection) > 0:
		fmt.Fprintf(&text, "%s was approved in part", p.ID)
	default:
		fmt.Fprintf(&text, "%s was %s", p.ID, p.State)
	}
	if d.Withhold {
		text.WriteString(", with its output withheld")
	}
	if d.Landing != nil && d.Landing.Commit != nil {
		fmt.Fprintf(&text, ", and committed as %.12s on %s", d.Landing.Commit.New, d.Landing.Commit.Ref)
	}
	if d.Reason != "" {
		fmt.Fprintf(&text, ": %s", d.Reason)
	}
	for _, part := range leftOut(p) {
		fmt.Fprintf(&text, "\n  denied: %s", part)
	}
	for _, c := range d.Comments {
		side := ""
		if c.Old {
			side = " (before the change)"
		}
		fmt.Fprintf(&text, "\n  %s:%d%s: %s", c.Path, c.Line, side, c.Text)
	}
	return store.Text(text.String())
}

// denial tells a task which rule denied it, and how to ask.
func denial(judged store.Judged) store.Text {
	ask := "only the operator can change the policy"
	if judged.Kind == store.KindExec {
		ask = "to have it run outside the sandbox, ask with `agentgate request --reason TEXT -- COMMAND`"
	}
	return store.Text(fmt.Sprintf("%s is denied by the rule %s; %s", shorten(judged.Subject.String(), 100), judged.Rule, ask))
}

// leftOut names the parts of a change that its selection does not hold.
func leftOut(p store.Proposal) (parts []string) {
	if len(p.Decision.Selection) == 0 {
		return nil
	}
	picks := map[store.Text][]int{}
	for _, pick := range p.Decision.Selection {
		picks[pick.Path] = pick.Hunks
	}
	for _, file := range p.Files {
		picked, ok := picks[file.Path]
		if !ok {
			parts = append(parts, string(file.Path))
		}
		for i, hunk := range file.Hunks {
			if len(picked) > 0 && !slices.Contains(picked, i+1) {
				parts = append(parts, fmt.Sprintf("%s, hunk %d (line %d)", file.Path, i+1, hunk[0].New+1))
			}
		}
	}
	return parts
}

// listPaths names paths, and counts more that it is not given.
func listPaths(paths []store.Text, more int) store.Text {
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = string(path)
	}
	list := strings.Join(names, ", ")
	if more > 0 {
		list += fmt.Sprintf(" and %d more", more)
	}
	return store.Text(list)
}

// shorten cuts text to about so many bytes, with a mark.
func shorten(text string, most int) store.Text {
	for i := range text {
		if i >= most {
			return store.Text(text[:i] + "…")
		}
	}
	return store.Text(text)
}
