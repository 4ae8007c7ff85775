package supervisor

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"agentgate/boundary/environ"
	"agentgate/boundary/policy"
	"agentgate/runner"
	"agentgate/runner/internal/backend"
	"agentgate/runner/internal/devcontainer"
	"agentgate/runner/internal/sandbox"
	"agentgate/store"
)

// defaultImage has Node for the agents, and git, Python and a C compiler.
const defaultImage = "node:22"

// A puller is an engine that has images, and may not see this machine's programs.
type puller interface {
	SeesPrograms(ctx context.Context) (bool, error)
	Pull(ctx context.Context, name string, env []string, project string, record func(loginFrom string) error, progress func(string)) (pulled bool, err error)
}

// nameImage returns the image that a new task is asked to have, or "" for none.
func (s *supervisor) nameImage(ctx context.Context, spec runner.Spec, root string, rules *policy.Policy) (_ store.Text, notices []string, err error) {
	name := cmp.Or(spec.Image, rules.Image())
	if name == policy.HostImage {
		return "", nil, nil
	} else if name != "" {
		if err := policy.CheckImage(name); err != nil {
			return "", nil, runner.Invalid.Errorf("%q is not the name of an image: %v", name, err).WithHint("write such as --image node:22")
		}
		return store.Text(name), nil, nil
	}
	file, err := devcontainer.Find(root)
	switch usual, _ := backend.Default(spec.Env); {
	case err != nil || file.Path == "":
		return "", nil, err
	case cmp.Or(spec.Backend, usual) == sandbox.Bubblewrap:
		return "", []string{file.Path + " is not used, as bubblewrap runs no image"}, nil
	case file.Image == "":
		return "", []string{file.Notice()}, nil
	}
	trusted, err := s.journal.Trusted(ctx, store.Text(root))
	if err != nil {
		return "", nil, err
	}
	text, err := store.ReadContent(ctx, s.journal, trusted)
	if _, image := splitTrusted(store.Text(text)); err != nil || image == file.Canonical() {
		return store.Text(file.Image), []string{file.Notice()}, err
	} else if spec.Policy != "" { // which is trusted by that act, and says nothing of this
		return "", []string{"the image in " + file.Path + " is not used until you accept it with `agentgate policy trust`"}, nil
	}
	return "", nil, runner.Untrusted.Errorf("%s names the image %s, which you have not accepted", file.Path, file.Image).
		WithHint("accept it with `agentgate policy trust`, or pass it over with --image host")
}

// splitTrusted parts a trusted text into the policy's and the devcontainer's.
func splitTrusted(text store.Text) (rules, image string) {
	at := strings.LastIndex("\n"+string(text), "\n"+devcontainer.Mark)
	if at < 0 {
		return string(text), ""
	}
	return string(text[:at]), string(text[at:])
}

// findImage gives a plan its image, once [supervisor.pullImage] has named it.
func (p *plan) findImage(ctx context.Context) (err error) {
	p.box.Image, err = p.engine.Image(ctx, string(p.setup.Image))
	if err == nil && (runtime.GOOS != "linux" || cmp.Or(p.box.Image.Architecture, runtime.GOARCH) != runtime.GOARCH) {
		p.setup.Foreign = true
	}
	return err
}

// pullImage settles which image a plan has, and has the engine pull that if need be.
func (s *supervisor) pullImage(ctx context.Context, p *plan) error {
	engine, pulls := p.engine.(puller)
	if !pulls {
		return nil
	}
	if p.setup.Image == "" {
		if sees, err := engine.SeesPrograms(ctx); sees || err != nil {
			return err
		}
		p.setup.Image, p.setup.Foreign = store.Text(cmp.Or(environ.Get(p.env, "AGENTGATE_DEFAULT_IMAGE"), defaultImage)), true
		heraldOf(ctx).notice("this machine's programs cannot run on the engine, so the task has the default image, " + string(p.setup.Image) +
			"; `image` in agentgate.yaml names another")
	}
	record := func(loginFrom string) error {
		text := fmt.Sprintf("pulling the image %s to %s for %s, with ", p.setup.Image, p.engine.Endpoint(), p.setup.Project)
		if loginFrom == "" {
			text += "no login"
		} else {
			text += "the login from " + loginFrom
		}
		return s.journal.Append(0, store.BySupervisor, store.Notice{Text: store.Text(text)})
	}
	pulled, err := engine.Pull(ctx, string(p.setup.Image), p.env, p.box.Project, record, heraldOf(ctx).progress)
	if pulled {
		p.notices = append(p.notices, "pulled the image "+string(p.setup.Image))
	}
	return err
}

// moveCaches brings home the caches that an image keeps in its root, which is read-only.
func (p *plan) moveCaches() {
	view := &p.box.View
	for _, usual := range [][2]string{{"GOPATH", "/go"}, {"GOMODCACHE", "/go/pkg/mod"}, {"GOCACHE", "/.cache/go-build"}, {"CARGO_HOME", "/.cargo"}} {
		if dir := environ.Get(p.box.Image.Env, usual[0]); dir != "" && !slices.Contains(p.box.Image.Volumes, dir) {
			view.Env = append(view.Env, usual[0]+"="+view.Home+usual[1])
		}
	}
}
