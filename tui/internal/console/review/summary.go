package review

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"agentgate/store"
	"agentgate/tui/internal/console/diffview"
	"agentgate/tui/internal/console/keys"
	"agentgate/tui/internal/console/screen"
	"agentgate/tui/internal/safe"
	"agentgate/tui/internal/words"
)

// named is how many things of one kind the status rows name.
const named = 2

func (c *change) status() []paragraph {
	m, r := c.m, &c.m.keys.Review
	var chosen, checks, omissions []paragraph
	if m.decidable() && c.diff.Selecting() {
		text := "Everything is selected"
		if c.selection != nil {
			text = "Selected " + c.selectionSize + "; the rest will be denied"
		}
		chosen = append(chosen, paragraph{mark: "●", text: text, style: &m.theme.Accent})
	}
	if m.decidable() && m.reason != "" {
		chosen = append(chosen, paragraph{mark: "»", text: line(m.reason), style: &m.theme.Accent})
	}
	obstacles, rest := c.foretell(named)
	var unrun []store.Text
	for _, check := range c.checks() {
		switch p := c.describeCheck(check); {
		case check.Result == nil && !check.Running:
			unrun = append(unrun, check.Name)
		case p.style == &m.theme.Bad:
			obstacles = append(obstacles, p)
		default:
			checks = append(checks, p)
		}
	}
	if len(unrun) > 0 {
		checks = append(checks, hinted(m.remark("Checks not run: "+few(len(unrun), func(i int) store.Text { return unrun[i] })), r.Check))
	}
	switch omitted := slices.DeleteFunc(slices.Clone(m.proposal.Omitted), isDenied); len(omitted) {
	case 0:
	case 1:
		omissions = append(omissions, m.remark(words.Omission(omitted[0])))
	default:
		omissions = append(omissions, m.remark("Changed and not proposed: "+few(len(omitted), func(i int) store.Text { return omitted[i].Path })))
	}
	if len(omissions) > 0 {
		omissions[0].hint = r.Summary
		if m.decidable() && slices.ContainsFunc(m.proposal.Omitted, isIgnored) {
			omissions[0].hint = keys.As(r.Take, "take ignored")
		}
	}
	if n := len(m.proposal.NewFolders); n > 0 {
		omissions = append(omissions, hinted(m.remark("Also makes "+words.Count(n, "empty folder")), r.Summary))
	}
	return slices.Concat(chosen, obstacles, c.riskStatus(), c.deniedStatus(), rest, checks, c.installs(), c.messageStatus(), omissions)
}

func (c *change) installs() (said []paragraph) {
	for _, install := range words.Installs(c.m.proposal.Change, c.selection) {
		said = append(said, c.m.remark(install))
	}
	return said
}

// messageStatus begins what the task says beyond the title.
func (c *change) messageStatus() []paragraph {
	p := c.m.proposal
	first, _, more := strings.Cut(strings.TrimSpace(strings.TrimPrefix(string(p.Reason), string(p.Title))), "\n")
	if first == "" {
		return nil
	}
	if more {
		first += " …"
	}
	return []paragraph{hinted(c.m.remark("Task says: "+screen.Line(store.Text(first))), c.m.keys.Review.Summary)}
}

func isIgnored(o store.Omission) bool { return o.Why == store.OmittedIgnored }

// riskStatus gives the risks of the whole change, and names the risky files that
// would be approved. Their sentences stand in the diff.
func (c *change) riskStatus() []paragraph {
	m := c.m
	if m.proposal.State != store.Pending {
		return nil
	}
	var status []paragraph
	for _, risk := range m.proposal.Risks {
		if risk.Path == "" && len(status) < named {
			status = append(status, m.warning(words.Risk(risk)))
		}
	}
	files := c.diff.Files()[:c.tree.risky()]
	if c.selection != nil {
		files = slices.DeleteFunc(slices.Clone(files), func(f *diffview.File) bool { return diffview.ShareOf(f) == diffview.Nothing })
	}
	if len(files) > 0 {
		text := words.Count(len(files), "risky file") + ": " + few(len(files), func(i int) store.Text { return files[i].Path })
		status = append(status, m.warning(text))
	}
	return status
}

// few names the first of n paths, and counts the rest.
func few(n int, nth func(int) store.Text) string {
	names := make([]string, min(n, 3))
	for i := range names {
		names[i] = path(nth(i))
	}
	if n > len(names) {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), n-len(names))
	}
	return strings.Join(names, ", ")
}

// summarise tells in full all that is not a line of the diff.
func (c *change) summarise() []paragraph {
	m, p := c.m, c.m.proposal
	message := labelled("Task says", quote("", strings.TrimRight(string(p.Reason), "\n")))
	if !strings.HasPrefix(string(p.Reason), string(p.Title)) {
		message = append(labelled("Title", quote("", string(p.Title))), message...)
	}
	facts := []paragraph{
		{label: "Task", text: safe.Line(m.task.Label()) + ": " + safe.Command(m.task.Command)},
		{label: "Project", text: path(m.task.Project)},
	}
	if c.inGit() {
		facts = append(facts, paragraph{label: "Started on", text: strings.TrimSpace(fmt.Sprintf("%s %.12s", line(p.Origin.Branch), safe.Line(p.Origin.Commit)))})
	}
	facts = append(facts, paragraph{label: "Rule", text: line(p.Rule)}, paragraph{label: "Digest", text: p.Digest.String()})

	obstacles, rest := c.foretell(math.MaxInt)
	var checks, omissions, folders, comments []paragraph
	for _, check := range c.checks() {
		if checks = append(checks, c.describeCheck(check)); check.Result != nil {
			checks = append(checks, paragraph{mark: "$", text: safe.Command(check.Result.Command)})
			checks = append(checks, m.output(check.Result.Output)...)
		}
	}
	for _, o := range p.Omitted {
		omissions = append(omissions, paragraph{text: words.Omission(o)})
	}
	for _, folder := range p.NewFolders {
		folders = append(folders, paragraph{text: path(folder) + " is made, empty, if the whole change is approved"})
	}
	for _, folder := range p.GoneFolders {
		folders = append(folders, paragraph{text: path(folder) + " is removed, if it is left empty"})
	}
	if m.decidable() && m.reason != "" {
		comments = append(comments, paragraph{text: line(m.reason)})
	}
	for _, comment := range c.comments() {
		comments = append(comments, paragraph{text: commentPlace(comment) + ": " + line(comment.Text)})
	}
	return sections(
		message, m.aftermath(),
		labelled("Risks", m.risks(p.Risks)), labelled("Outlook", append(obstacles, rest...)),
		labelled("Install", c.installs()), labelled("Omitted", omissions), labelled("Folders", folders), labelled("Comments", comments),
		labelled("Checks", checks), facts)
}
