package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"agentgate/boundary/environ"
	"agentgate/boundary/policy"
	"agentgate/runner"
	"agentgate/runner/internal/cache"
	"agentgate/runner/internal/sandbox"
	"agentgate/runner/internal/snapshot"
	"agentgate/runner/internal/toolchain"
	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// lendAgent gives a task the agent's build for its image, as the host's cannot run there.
func (s *supervisor) lendAgent(ctx context.Context, p *plan, a *agentPlan) error {
	// An upgrade of the operator's own copy is the sign to install anew.
	var version string
	if own, found := toolchain.LookPath(p.env, p.box.Project, a.Program); found {
		if info, err := os.Stat(own); err == nil {
			version = fmt.Sprint(info.Size(), info.ModTime().Unix())
		}
	}
	// One shell's choice of registry must not pick the agent for every other.
	registry := environ.Get(toolchain.ForNpm(p.env).Env, "npm_config_registry")
	key := fmt.Appendf(nil, "%q %q %q %q %q", p.box.Image.Identity(), a.Program, a.Install, version, registry)
	label := cache.Label{Cache: runner.Cache{Kind: byAgent}, Key: store.Sum(key)}
	defer s.filling.lock(label.Key)()
	kept := s.caches.Use(ctx, label.Key)
	if kept == nil {
		var err error
		if kept, err = s.installAgent(ctx, p, a.Agent, label); err != nil {
			return tellFailure(ctx, err)
		}
	}
	name := path.Base(a.Program)
	if len(kept.Folders) == 0 {
		a.program = name // the image has its own
		return nil
	}
	a.build = kept
	view := &p.box.View
	view.Mounts = append(slices.Clip(view.Mounts), toolchain.Mount{Source: kept.Dir(0), Target: wire.AgentDir})
	search := cmp.Or(environ.Get(p.box.Image.Env, "PATH"), "/usr/local/bin:/usr/bin:/bin")
	view.Env = append(slices.Clip(view.Env), "PATH="+wire.AgentDir+"/bin:"+search)
	a.program = wire.AgentDir + "/bin/" + name
	link, _ := os.Readlink(filepath.Join(kept.Dir(0), "bin", name)) // it may be a plain file
	a.itself = append(a.itself, execRule(a.program), execRule("node", a.program), execRule(path.Join(wire.AgentDir, "bin", cmp.Or(link, name))))
	return nil
}

// installAgent runs a profile's install command in the image. Every project gets
// the result, so it sees none, and only the ceiling binds it. The entry has no
// folder if the image has the agent.
func (s *supervisor) installAgent(ctx context.Context, p *plan, agent *policy.Agent, label cache.Label) (*cache.Entry, error) {
	ceiling, err := policy.Ceiling(s.settingsDir(p.env))
	if err != nil {
		return nil, invalidPolicy(err)
	}
	rules, err := policy.Compile(policy.Source{}, policy.Options{Ceiling: ceiling})
	if err != nil {
		return nil, invalidPolicy(err)
	}
	like := *p
	like.setup.Project, like.box.Project, like.plainView = wire.AgentDir, wire.AgentDir, toolchain.ForNpm(p.env)
	name := path.Base(agent.Program)
	registry, err := s.askImage(ctx, &like, rules, name)
	if err != nil {
		return nil, err
	} else if registry == "" {
		d, err := s.caches.Begin(label, cache.Bounds{})
		if err != nil {
			return nil, err
		}
		return s.caches.Commit(ctx, d), nil
	}
	address, err := url.Parse(registry)
	if err != nil || address.Hostname() == "" || !strings.HasPrefix(agent.Install, "npm ") {
		lacks := "and has no npm to install it with"
		if !strings.HasPrefix(agent.Install, "npm ") {
			lacks = "and its profile has no `install` that starts with npm"
		}
		return nil, runner.NotStarted.Errorf("this machine's %s cannot run on the engine; the image %s lacks it, %s", agent.Title, p.setup.Image, lacks).
			WithHint("name an image that has %s, or that has Node and npm", name)
	}
	port := cmp.Or(address.Port(), map[string]string{"http": "80"}[address.Scheme], "443")
	if rules, err = rules.WithNetwork(append(like.plainView.Registries, "GET,HEAD "+net.JoinHostPort(address.Hostname(), port))); err != nil {
		return nil, invalidPolicy(err)
	}
	script := fmt.Sprintf(`export npm_config_prefix=%s npm_config_audit=false npm_config_fund=false npm_config_update_notifier=false; %s && test -x "bin/$0"`, wire.AgentDir, agent.Install)
	c, done, err := s.blankChore(&like, rules, "sh", "-c", script, name)
	defer done()
	if err != nil {
		return nil, err
	}
	c.title = "installing " + agent.Title
	c.hint = "check that " + address.Host + " serves it and that the ceiling permits that host, or name an image that has " + name
	heraldOf(ctx).notice(fmt.Sprintf("installing %s for the image %s, once, with `%s` from %s", agent.Title, p.setup.Image, agent.Install, address.Host))
	return s.fill(ctx, c, label, func(*sandbox.Sandbox) ([]snapshot.Graft, error) {
		return []snapshot.Graft{{Name: store.Text(agent.Name), Path: "."}}, nil
	})
}

// askImage returns "" if the image has a program, and else the registry that its
// npm would use, or "none". An image with no shell can only have its own.
func (s *supervisor) askImage(ctx context.Context, like *plan, rules *policy.Policy, program string) (string, error) {
	rules, err := rules.WithNetwork(nil)
	if err != nil {
		return "", err
	}
	c, done, err := s.blankChore(like, rules, "sh", "-c", `command -v "$0" >/dev/null || npm config get registry --no-update-notifier || echo none`, program)
	defer done()
	if err != nil {
		return "", err
	}
	c.title, c.hint = "looking for "+program+" in the image", "name another image"
	out, err := s.do(ctx, c)
	if f, failed := errors.AsType[choreFailure](err); failed && f.ended.ExitCode == wire.ExitNotFound {
		return "", nil
	}
	return strings.TrimSpace(string(out)), err
}

// blankChore has a stage with nothing in it.
func (s *supervisor) blankChore(like *plan, rules *policy.Policy, command ...string) (c *chore, done func(), err error) {
	c, done = s.newChore(like, byAgent, rules, command...)
	c.box.Layers = s.layers(c.box.Name, nil)
	c.box.Layers.Lower = filepath.Join(c.box.Layers.Dir, "blank")
	return c, done, errors.Join(c.box.Layers.Make(), os.Mkdir(c.box.Layers.Lower, 0o755), os.Chmod(c.box.Layers.Lower, 0o755))
}
