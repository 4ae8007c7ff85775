package supervisor

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"agentgate/boundary/belongings"
	"agentgate/boundary/hostfile"
	"agentgate/runner"
	"agentgate/runner/internal/toolchain"
	"agentgate/store"
)

// gather reads the operator's own set-up for an agent, and adds to the plan's
// policy the servers that they have brought.
func (s *supervisor) gather(p *plan, a *agentPlan) (err error) {
	user := belongings.User{Agent: a.Agent, Env: p.env, Project: p.box.Project, SettingsDir: s.settingsDir(p.env), Hidden: s.hidden(p.env), Rules: p.policy}
	bundle := user.Gather()
	servers, left := user.Servers()
	if p.asker == store.ByTask {
		servers = nil // a child has its parent's, and none that were brought since
	}
	var unasked []string
	for _, server := range servers {
		switch server.Answer {
		case belongings.Declined:
		case belongings.Unasked:
			unasked = append(unasked, server.Name)
		case belongings.Brought:
			if p.policy, err = p.policy.WithServers(server.File); err != nil {
				return invalidPolicy(err)
			}
		}
	}
	if unasked != nil {
		p.notices = append(p.notices, fmt.Sprintf("%s starts without your MCP servers %s; `agentgate bring %[3]s --servers all` puts them behind the gateway, and `--servers none` declines",
			a.Title, strings.Join(unasked, ", "), a.Name))
	}
	a.belongings, a.left = bundle.Items, append(bundle.Left, left...)
	return nil
}

// showBelongings adds copies of an agent's belongings to a staged plan, read-only.
func (s *supervisor) showBelongings(p *plan) error {
	if p.agent == nil {
		return nil
	}
	copies, view := filepath.Join(p.box.Layers.Dir, "belongings"), &p.box.View
	if err := os.RemoveAll(copies); err != nil {
		return err
	}
	for i, item := range p.agent.belongings {
		mount := toolchain.Mount{Source: filepath.Join(copies, strconv.Itoa(i)), Target: filepath.Join(view.Home, item.Path)}
		if own, shared := p.agent.home[mount.Target]; shared {
			var err error
			if p.agent.home[mount.Target], err = item.Beneath(own); err != nil {
				return runner.NotStarted.Errorf("your ~/%s cannot be joined to that of the profile %s: %v", item.Path, p.agent.Name, err).WithHint("mend that file under `files` in the profile")
			}
		}
		if p.overlaps(mount.Target) {
			continue
		}
		if err := writeCopy(mount.Source, item); err != nil {
			return runner.NotStarted.Errorf("cannot copy your ~/%s for the sandbox: %v", item.Path, err).WithHint("free some disk space")
		}
		view.Mounts = append(view.Mounts, mount)
		for dir := filepath.Dir(mount.Target); dir != view.Home; dir = filepath.Dir(dir) {
			view.Writable = append(view.Writable, dir)
		}
	}
	p.agent.belongings = nil
	s.noteLeft(p)
	return nil
}

// overlaps reports whether the sandbox has something else at a path, above it or below it.
func (p *plan) overlaps(target string) bool {
	taken := []string{p.box.Project}
	for _, mount := range p.box.View.Mounts {
		taken = append(taken, mount.Target)
	}
	for _, files := range []map[string]string{p.box.Files, p.agent.home} {
		for name := range files {
			taken = append(taken, name)
		}
	}
	return slices.ContainsFunc(taken, func(other string) bool { return hostfile.Within(target, other) || hostfile.Within(other, target) })
}

func writeCopy(to string, item belongings.Item) error {
	for _, file := range item.Files {
		name, mode := filepath.Join(to, file.Path), os.FileMode(0o600)
		if file.Executable {
			mode = 0o700
		}
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			return err
		} else if err := os.WriteFile(name, file.Data, mode); err != nil {
			return err
		}
	}
	return filepath.WalkDir(to, openToAll)
}

// noteLeft names what stays behind, unless that is as the operator was last told.
func (s *supervisor) noteLeft(p *plan) {
	const most = 8
	var names []string
	for i, left := range p.agent.left {
		if i > 0 && left.File == p.agent.left[i-1].File {
			names = append(names, left.Part)
		} else {
			names = append(names, strings.TrimSuffix(filepath.Base(left.File)+": "+left.Part, ": "))
		}
	}
	told := filepath.Join(string(s.home), "told", p.agent.Name)
	digest := store.Sum(fmt.Append(nil, p.agent.left)).String()
	if before, _ := os.ReadFile(told); names == nil || string(before) == digest {
		return
	}
	if os.MkdirAll(filepath.Dir(told), 0o700) == nil {
		_ = os.WriteFile(told, []byte(digest), 0o600) // at worst they are told again
	}
	if len(names) > most {
		names = append(names[:most], fmt.Sprintf("and %d more", len(names)-most))
	}
	p.notices = append(p.notices, fmt.Sprintf("your set-up of %s came along, but for %s; `agentgate bring %s` says why", p.agent.Title, strings.Join(names, ", "), p.agent.Name))
}
