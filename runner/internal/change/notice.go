package change

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"agentgate/store"
)

// named is how many paths one notice spells out.
const named = 5

// Notices returns sentences for the operator and the task: what changed and is
// not proposed.
func Notices(c *store.Change) []store.Text {
	if c == nil {
		return nil
	}
	var notices []store.Text
	for rest := slices.Clone(c.Omitted); len(rest) > 0; {
		first := rest[0]
		var names []string
		rest = slices.DeleteFunc(rest, func(o store.Omission) bool {
			alike := o.Why == first.Why && o.Rule == first.Rule
			if alike && o.Count > 1 {
				names = append(names, fmt.Sprintf("%s (%s)", quoted(o.Path), count(o.Count, "path")))
			} else if alike {
				names = append(names, quoted(o.Path))
			}
			return alike
		})
		if len(names) > named {
			names = append(names[:named], fmt.Sprintf("and %d more", len(names)-named))
		}
		notices = append(notices, store.Text("Not proposed, "+because(first)+": "+strings.Join(names, ", ")+"."))
	}
	return notices
}

func because(o store.Omission) string {
	switch o.Why {
	case store.OmittedPolicy:
		return fmt.Sprintf("as the policy forbids it (%s)", o.Rule)
	case store.OmittedDenied:
		return "as it was denied and not edited again"
	case store.OmittedIgnored:
		return "as git ignores it"
	case store.OmittedRef:
		return "unless the task checks it out, which `agentgate resume` lets it do"
	case store.OmittedGit:
		return "as nothing in a .git is ever applied"
	}
	return "as a FIFO, socket, device or folder nested too deep cannot be applied"
}

// quoted leaves a plain path as it is, and quotes one that could be misread.
func quoted(p store.Text) string {
	if q := strconv.Quote(string(p)); len(q) != len(p)+2 || strings.ContainsAny(string(p), " ,") {
		return q
	}
	return string(p)
}
