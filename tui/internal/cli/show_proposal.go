package cli

import (
	"fmt"
	"slices"
	"strings"

	"agentgate/runner"
	"agentgate/store"
	"agentgate/tui/internal/safe"
	"agentgate/tui/internal/words"
)

func (a *app) printProposal(shown shownProposal, t store.Task) {
	p := shown.Proposal
	a.printf("%s  %s %s: %s\n", a.ink.paint(bold, p.ID.String()), p.State, p.Kind, safe.Line(string(p.Title)))

	asker := safe.Line(t.Label())
	if p.Blocking {
		asker += ", which waits for the decision"
	}
	facts := []words.Fact{
		{Label: "Task", Text: asker},
		{Label: "Project", Text: safe.Path(string(t.Project))},
		{Label: "Asked", Text: a.moment(p.Created)},
		{Label: "Rule", Text: safe.Line(string(p.Rule))},
		{Label: "Digest", Text: p.Digest.String()},
	}
	facts = append(facts, a.requestFacts(p, t)...)
	if shown.Outlook != nil {
		facts = append(facts, labelled("Outlook", outlookOf(*shown.Outlook)...)...)
	}
	a.printFacts("", append(facts, a.decisionFacts(p)...))

	if p.Change != nil {
		a.printf("\n%s", a.ink.paint(bold, words.Totals(p.Change)))
		a.printFiles("  ", p.Request)
	}
	if steps := nextSteps(shown); len(steps) > 0 {
		a.printf("")
		a.printTable("  ", steps)
	}
}

// requestFacts describes what is asked for, apart from a change's files.
func (a *app) requestFacts(p store.Proposal, t store.Task) []words.Fact {
	facts := words.Command(p, t)
	if p.Change != nil {
		if origin := originOf(p.Origin); origin != "" {
			facts = append(facts, words.Fact{Label: "Based on", Text: origin})
		}
		if p.Reason != "" && p.Reason != p.Title {
			facts = append(facts, labelled("Task says", quoteLines(p.Reason)...)...)
		}
	}
	if p.Tool != nil {
		facts = a.toolFacts(p.Tool)
	}
	facts = append(facts, labelled("Parts", a.partsOf(p.Parts)...)...)
	facts = append(facts, labelled("May grant", escapeEach(p.Grants)...)...)
	risks := make([]string, len(p.Risks))
	for i, risk := range p.Risks {
		risks[i] = a.ink.paint(red, "! "+words.Risk(risk))
	}
	return append(facts, labelled("Risks", risks...)...)
}

// partsOf marks the part that decided. A command of one part needs no list.
func (a *app) partsOf(parts []store.Part) []string {
	if len(parts) < 2 {
		return nil
	}
	lines := make([]string, len(parts))
	for i, part := range parts {
		lines[i] = "  " + words.Part(part)
		if part.Decided {
			lines[i] = a.ink.paint(bold, "> "+words.Part(part))
		}
	}
	return lines
}

func escapeEach(texts []store.Text) []string {
	lines := make([]string, len(texts))
	for i, text := range texts {
		lines[i] = safe.Line(string(text))
	}
	return lines
}

// quoteLines escapes a message. A run of blank lines, which could push what
// came before off the screen, is counted instead.
func quoteLines(text store.Text) []string {
	var lines []string
	blanks := 0
	for line := range strings.SplitSeq(string(text), "\n") {
		if strings.Trim(line, " \t") == "" {
			blanks++
			continue
		}
		if blanks > 1 {
			lines = append(lines, "("+words.Count(blanks, "blank line")+")")
		}
		lines, blanks = append(lines, safe.Line(line)), 0
	}
	return lines
}

func outlookOf(o runner.Outlook) []string {
	lines := words.Outlook(o)
	if o.Invalid == "" && o.Moved == "" && len(o.Conflicts)+len(o.Merges) == 0 {
		return append([]string{"applies cleanly"}, lines...)
	}
	return lines
}

func (a *app) decisionFacts(p store.Proposal) []words.Fact {
	var facts []words.Fact
	if d := p.Decision; d != nil {
		facts = labelled("Decision", words.Decision(*d, p.DecidedBy), a.moment(p.DecidedAt))
		facts = append(facts, labelled("Comments", commentsOf(*d)...)...)
		for _, check := range p.Checks {
			facts = append(facts, words.Fact{Label: "Checked", Text: words.Check(check)})
		}
	}
	if p.Outcome != nil {
		facts = append(facts, words.Fact{Label: "Outcome", Text: words.Outcome(*p.Outcome)})
	}
	return facts
}

func commentsOf(d store.Decision) []string {
	lines := make([]string, len(d.Comments))
	for i, c := range d.Comments {
		lines[i] = fmt.Sprintf("%s:%d: %s", safe.Path(string(c.Path)), c.Line, safe.Line(string(c.Text)))
	}
	return lines
}

// printFiles lists all that a change does, and what it leaves out.
func (a *app) printFiles(indent string, r store.Request) {
	files, risky := riskyFirst(r)
	var rows [][]string
	for i, f := range files {
		mark, size := " ", ""
		if i < risky {
			mark = a.ink.paint(red, "!")
		}
		if added, removed := f.Counts(); len(f.Hunks) > 0 {
			size = fmt.Sprintf("%s %s in %s", a.ink.paint(green, fmt.Sprint("+", added)),
				a.ink.paint(red, fmt.Sprint("-", removed)), words.Count(len(f.Hunks), "hunk"))
		}
		rows = append(rows, []string{mark + " " + safe.Line(string(f.Status)), safe.Path(string(f.Path)), strings.TrimSpace(size + "  " + words.File(f))})
	}
	for _, folder := range r.NewFolders {
		rows = append(rows, []string{"  added", safe.Path(string(folder) + "/"), "empty folder"})
	}
	for _, folder := range r.GoneFolders {
		rows = append(rows, []string{"  deleted", safe.Path(string(folder) + "/"), "folder, if it is left empty"})
	}
	a.printTable(indent, rows)
	for _, omission := range r.Omitted {
		a.printf("%s  %s", indent, a.ink.paint(yellow, words.Omission(omission)))
	}
	for _, install := range words.Installs(r.Change, nil) {
		a.printf("%s  %s", indent, install)
	}
}

// riskyFirst returns a change's files in the order of a review, and how many of
// them are risky.
func riskyFirst(r store.Request) (files []store.File, risky int) {
	flagged := map[store.Text]bool{}
	for _, risk := range r.Risks {
		flagged[risk.Path] = true
	}
	var rest []store.File
	for _, f := range r.Files {
		if flagged[f.Path] || f.From != "" && flagged[f.From] {
			files = append(files, f)
		} else {
			rest = append(rest, f)
		}
	}
	return slices.Concat(files, rest), len(files)
}
