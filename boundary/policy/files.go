package policy

import (
	"path"
	"strings"

	"agentgate/boundary/internal/glob"
)

// A pathList is the patterns of one key of files.
type pathList struct {
	glob.List
	origins []origin
	// unlisted is the rule for a path that is not in the list.
	unlisted string
}

func (d *decoder) pathList(v value) *pathList {
	l := &pathList{unlisted: d.origin(v, "not listed").rule}
	d.items(v, func(v value) {
		pattern, err := glob.Parse(d.pattern(v))
		if err != nil {
			d.fail(v, `write it as in .gitignore, such as "src/**" or "*.log"`, "%q is not a valid pattern: %v", v.Text, err)
		}
		l.List, l.origins = append(l.List, pattern), append(l.origins, d.origin(v, v.Text))
	})
	return l
}

// Read says whether a file or link is in the snapshot: Allow or Deny. Paths
// here are relative to the project, with slashes.
func (p *Policy) Read(name string) Ruling {
	return p.judgePath(name, Ruling{Verdict: Allow, Rule: "files.read: ** (default)"}, func(l *layer) *pathList { return l.read })
}

// Write says whether a change to a path may be proposed: Ask or Deny.
func (p *Policy) Write(name string) Ruling {
	for part := range strings.SplitSeq(name, "/") {
		if strings.EqualFold(part, ".git") {
			return Ruling{Verdict: Deny, Rule: "changes under .git are never applied as files"}
		}
	}
	r := p.judgePath(name, Ruling{Verdict: Ask, Rule: "files.write: ** (default)"}, func(l *layer) *pathList { return l.write })
	if p.HasRego() {
		p.consultOnWrite(path.Clean(name), &r)
	}
	return r
}

func (p *Policy) judgePath(name string, pass Ruling, listOf func(*layer) *pathList) Ruling {
	name, inside := clean(name)
	if !inside || name == "" {
		return Ruling{Verdict: Deny, Rule: "the path is not inside the project"}
	}
	for i := range p.layers {
		l := &p.layers[i]
		for _, never := range l.never {
			if at := never.Match(name); at >= 0 {
				return Ruling{Verdict: Deny, Rule: never.origins[at].rule}
			}
		}
		if list := listOf(l); list != nil {
			at := list.Match(name)
			if at < 0 {
				return Ruling{Verdict: Deny, Rule: list.unlisted}
			} else if i == 0 {
				pass.Rule = list.origins[at].rule
			}
		}
	}
	return pass
}

// Enter reports whether anything below a folder may be read. If not, a walk
// can skip it. The project's top is "" or ".".
func (p *Policy) Enter(folder string) bool {
	folder, inside := clean(folder)
	if !inside || folder == "" {
		return inside
	}
	for i := range p.layers {
		l := &p.layers[i]
		if l.read != nil && !l.read.Some(folder) {
			return false
		}
		for _, never := range l.never {
			if never.All(folder) {
				return false
			}
		}
	}
	return true
}

func clean(name string) (cleaned string, inside bool) {
	if name = path.Clean(name); name == "." {
		return "", true
	}
	return name, name[0] != '/' && name != ".." && !strings.HasPrefix(name, "../")
}
