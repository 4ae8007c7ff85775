package change

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"agentgate/boundary/risk"
	"agentgate/runner/diff"
	"agentgate/store"
)

// conflictRisk is the code for conflict markers that a refresh left.
const conflictRisk = "conflict-markers"

// fileRisks takes the two sides as text, or nil. Moving a file away is as risky
// as deleting it, and that is shown on the rename.
func fileRisks(f store.File, before, after []byte) []store.Risk {
	facts := risk.File{
		Path: string(f.Path), Added: !f.Before.Exists() || f.From != "", Deleted: !f.After.Exists(),
		NewExecutable: f.After.Mode&0o111 != 0 && f.Before.Mode&0o111 == 0,
		Link:          string(f.After.Link), Before: before, After: after,
	}
	lines := diff.Lines(after)
	if f.Form != store.FormText {
		facts.AddedLines = lines
	}
	for _, edit := range slices.Concat(f.Hunks...) {
		facts.AddedLines = append(facts.AddedLines, lines[edit.New:edit.NewEnd]...)
	}
	if f.From != "" {
		facts.Before = nil // in its old place the same text may have been harmless
	}
	found := risk.OfFile(facts)
	if f.From != "" {
		for _, r := range risk.OfFile(risk.File{Path: string(f.From), Deleted: true, Before: before}) {
			if !slices.ContainsFunc(found, func(known risk.Risk) bool { return known.Code == r.Code }) {
				r.Message = "It is moved from " + quoted(f.From) + ". " + r.Message
				found = append(found, r)
			}
		}
	}
	if slices.ContainsFunc(facts.AddedLines, func(line []byte) bool { return bytes.HasPrefix(line, []byte("<<<<<<< "+projectLabel)) }) {
		found = append(found, risk.Risk{Code: conflictRisk, Message: "It still holds the conflict markers of a refresh, which would land as they are."})
	}
	return risksAt(f.Path, found)
}

func risksAt(p store.Text, found []risk.Risk) []store.Risk {
	var risks []store.Risk
	for _, r := range found {
		risks = append(risks, store.Risk{Code: r.Code, Path: p, Message: store.Text(r.Message)})
	}
	return risks
}

// allRisks adds, to the risks of single files, those that only the whole shows.
func (w Work) allRisks(snapshot *tree, r store.Request, ofFiles []store.Risk) []store.Risk {
	flagged, deleted := pathSet{}, 0
	for _, known := range ofFiles {
		flagged[known.Path] = flagged[known.Path] || known.Code == risk.Link
	}
	proposed := map[store.Text]store.Text{}
	for _, f := range r.Files {
		proposed[f.From], proposed[f.Path] = "", f.After.Link
		if f.Status == store.Deleted {
			deleted++
		}
	}
	before := func(p store.Text) store.Text {
		if base, ok := w.Bases[p]; ok {
			return base.Landed.Link
		}
		return snapshot.item(p).Link
	}
	after := func(p store.Text) store.Text {
		if target, ok := proposed[p]; ok {
			return target
		}
		return before(p)
	}
	for _, f := range r.Files {
		// The operator may approve this link and none of the others.
		if f.After.IsLink() && !flagged[f.Path] && (escapes(f.Path, f.After.Link, after) || escapes(f.Path, f.After.Link, before)) {
			ofFiles = append(ofFiles, store.Risk{Code: risk.Link, Path: f.Path,
				Message: "It leads through other links to a place outside the project, or into git's own folder."})
		}
	}
	whole := append(risk.OfDeletions(deleted, w.Snapshot.Files), risk.OfText("the message", string(r.Reason))...)
	return append(risksAt("", whole), ofFiles...)
}

// escapes follows a link at p as the kernel would. TargetOf returns "" for a path
// that is not a link.
func escapes(p, target store.Text, targetOf func(store.Text) store.Text) bool {
	const maxHops = 40 // the kernel gives up after as many
	at, names := parent(p), strings.Split(string(target), "/")
	for hops := 1; len(names) > 0 && hops <= maxHops; {
		name := names[0]
		switch names = names[1:]; {
		case name == "" || name == ".":
		case name == ".." && at == "", strings.EqualFold(name, ".git"):
			return true
		case name == "..":
			at = parent(at)
		default:
			next := targetOf(join(at, name))
			if path.IsAbs(string(next)) {
				return true
			}
			if next == "" {
				at = join(at, name)
			} else {
				names, hops = append(strings.Split(string(next), "/"), names...), hops+1
			}
		}
	}
	return false
}
