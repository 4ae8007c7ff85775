package anomaly

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"
)

// A Launch is the start of a program in the task.
type Launch struct {
	Time time.Time
	// Program is the absolute path of the file, and Dir the working folder.
	Program, Dir string
	Args         []string
}

// Launched observes a launch. Give them in order: the first is taken for the
// task's own command, which the operator chose.
func (d *Detector) Launched(l Launch) {
	d.programs.launched(l)
	d.loops.launched(l)
}

type programs struct {
	setting Setting
	novelties
}

func (p *programs) launched(l Launch) {
	own, name := len(p.seen) == 0, p.setting.identify(l.Program)
	if p.add(name) && !own && !commonplace(name) {
		args := append([]string{l.Program}, l.Args[min(1, len(l.Args)):]...)
		p.fresh = append(p.fresh, novelty{name, line(args)})
	}
}

func (p *programs) judge(u Usual) (string, []string) {
	evidence := p.unknown(u.programs, u.recorded)
	return firstSeen("started", "program", len(evidence), u.recorded), some(evidence, len(evidence))
}

func firstSeen(verb, noun string, count, tasks int) string {
	switch count {
	case 0:
		return ""
	case 1:
		return fmt.Sprintf("it %s a %s that none of the project's last %d tasks did", verb, noun, tasks)
	}
	return fmt.Sprintf("it %s %d %ss that none of the project's last %d tasks did", verb, count, noun, tasks)
}

// identify returns the name by which a program is the same from task to task.
// One on a PATH goes by its base name. A toolchain's inner programs, and those
// that a task builds, have names that come and go, so they go by their folder.
func (s Setting) identify(program string) string {
	folder, base := path.Split(brief(program))
	below := func(top string) bool { return top != "" && strings.HasPrefix(program, top+"/") }
	installed := slices.ContainsFunc([]string{"/usr", "/bin", "/sbin", "/lib", "/lib64", "/opt", "/nix"}, below) ||
		slices.ContainsFunc(s.ReadOnly, below)
	switch {
	case below(s.Project):
		folder, _ = path.Split(brief(program[len(s.Project):]))
		return "." + unnumbered(folder)
	case installed && path.Base(folder) == "git-core":
		return "git"
	case installed && slices.Contains([]string{"bin", "sbin", "shims"}, path.Base(folder)):
		// A folder such as node-20/bin holds the programs of one package.
		if owner := path.Base(path.Dir(path.Clean(folder))); unnumbered(owner) != owner && !commonplace(base) {
			return folder
		}
		return cmp.Or(map[string]string{"gofmt": "go", "npx": "npm"}[base], base)
	case !installed && below("/tmp"):
		return "/tmp/" + strings.Repeat("*/", strings.Count(folder, "/")-2)
	}
	return unnumbered(folder)
}

// unnumbered blanks the names in a path that hold a digit, as versions and hashes do.
func unnumbered(folder string) string {
	names := strings.Split(folder, "/")
	for i, name := range names {
		if strings.ContainsAny(name, "0123456789") {
			names[i] = "*"
		}
	}
	return strings.Join(names, "/")
}

// commonplace reports the shells and the tools for files and text, whose first
// use says nothing of a task.
func commonplace(name string) bool {
	return slices.Contains(strings.Fields(`[ agentgate awk basename bash cat chmod cmp comm cp cut dash date diff
		dirname du echo egrep env expr false fd fgrep file find git grep gzip head jq less ln ls mkdir mktemp mv nl nproc
		od paste patch printf pwd readlink realpath rg rm rmdir sed seq sh sha256sum sleep sort stat tail tar tee test
		timeout touch tr tree true uname uniq wc which xargs zsh`), name)
}
