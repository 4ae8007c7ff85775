// Package risk finds the reasons to look twice at a request.
//
// A sandbox contains what a task runs, and not what it writes. A file that the
// operator's editor, shell, build or CI runs later is the classic way out, so
// each such file is flagged, with a sentence that says why. So are secrets, new
// dependencies and text that does not read as it looks.
//
// A risk decides nothing, and its absence proves nothing: any source file may be
// run one day. The functions here are pure and take time in proportion to their
// input. A message may quote a task's words, so escape it to print.
package risk

import "fmt"

// A Risk is a reason to look twice.
type Risk struct {
	// Code is one of the constants here. Scripts may rely on it.
	Code string
	// Path is empty for a risk of the request as a whole.
	Path    string
	Message string
}

// The codes, which docs/reference/risks.md describes.
const (
	Policy       = "policy"
	CI           = "ci"
	Hook         = "hook"
	Install      = "install-script"
	Build        = "build-script"
	Environment  = "environment"
	Editor       = "editor"
	Agent        = "agent"
	Git          = "git"
	Executable   = "executable"
	Link         = "link"
	Dependency   = "dependency"
	Secret       = "secret"
	Hidden       = "hidden-characters"
	MassDeletion = "mass-deletion"
)

// A File is one path's part in a change.
type File struct {
	// Path is relative to the project, with slashes.
	Path           string
	Added, Deleted bool
	// NewExecutable is set if the file can now be run, and before could not.
	NewExecutable bool
	// Link is the target, if the path is now a symbolic link.
	Link string
	// Before and After are nil for a side that is absent or not text.
	Before, After []byte
	// AddedLines are the lines of After that are new, with or without their ends.
	AddedLines [][]byte
}

// OfFile returns the risks of one file's change, at most one of each code.
func OfFile(f File) []Risk {
	found := findings{path: f.Path}
	found.byPlace(f)
	if f.Deleted {
		return found.risks
	}
	found.inManifest(f)
	if f.NewExecutable {
		found.add(Executable, "It becomes executable, so it can be run as a program outside the sandbox.")
	}
	found.add(Link, linkMessage(f.Path, f.Link))
	found.add(Secret, secretMessage("An added line", joinLines(f.AddedLines)))
	found.add(Hidden, hiddenInName("Its name", f.Path))
	found.add(Hidden, hiddenInName("The link's target", f.Link))
	found.add(Hidden, hiddenInLines(f))
	return found.risks
}

// OfDeletions returns the risk of deleting so many of a project's files.
func OfDeletions(deleted, projectFiles int) []Risk {
	many := deleted >= 50
	much := deleted >= 5 && 4*deleted >= projectFiles
	all := deleted >= 2 && deleted >= projectFiles
	if !many && !much && !all {
		return nil
	}
	return []Risk{{Code: MassDeletion, Message: fmt.Sprintf(
		"The change deletes %d of the project's %d files, which is easy to miss among other edits.",
		deleted, max(deleted, projectFiles))}}
}

// OfCommand returns the risks in a command's arguments.
func OfCommand(args []string) []Risk {
	var found findings
	for _, arg := range args {
		found.inText("An argument", arg)
	}
	return found.risks
}

// OfText returns the risks in a task's words. what names them to begin a
// sentence, as in "the reason".
func OfText(what, text string) []Risk {
	var found findings
	found.inText(capitalised(what), text)
	return found.risks
}

// findings collects the risks of one path.
type findings struct {
	path  string
	risks []Risk
}

// add keeps the first message of each code. An empty one is no risk.
func (f *findings) add(code, message string) {
	for _, r := range f.risks {
		if r.Code == code {
			return
		}
	}
	if message != "" {
		f.risks = append(f.risks, Risk{code, f.path, message})
	}
}

func (f *findings) inText(what, text string) {
	f.add(Secret, secretMessage(what, []byte(text)))
	f.add(Hidden, hiddenMessage(what, []byte(text)))
}

func capitalised(s string) string {
	if s == "" || s[0] < 'a' || s[0] > 'z' {
		return s
	}
	return string(s[0]-'a'+'A') + s[1:]
}
