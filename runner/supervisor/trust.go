package supervisor

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"

	"agentgate/boundary/environ"
	"agentgate/boundary/policy"
	"agentgate/runner"
	"agentgate/runner/internal/devcontainer"
	"agentgate/runner/internal/project"
	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// readPolicy reads the policy of a new task, once and from the host.
func (s *supervisor) readPolicy(ctx context.Context, spec runner.Spec, root string) (*policy.Policy, store.Policy, error) {
	source, err := policy.Find(root)
	if spec.Policy != "" {
		source, err = policy.Open(string(spec.Policy))
	}
	if err != nil {
		return nil, store.Policy{}, invalidPolicy(err)
	}
	ceiling, err := policy.Ceiling(s.home.SettingsDir(func(name string) string { return environ.Get(spec.Env, name) }))
	if err != nil {
		return nil, store.Policy{}, invalidPolicy(err)
	}
	rules, err := policy.Compile(source, policy.Options{Ceiling: ceiling, Role: spec.Role, Phase: spec.Phase, Home: environ.Get(spec.Env, "HOME")})
	if err != nil {
		return nil, store.Policy{}, invalidPolicy(err)
	}
	if spec.Policy == "" {
		if err := s.requireTrust(ctx, root, source); err != nil {
			return nil, store.Policy{}, err
		}
	}
	about := store.Policy{Source: "default", Role: spec.Role, Phase: spec.Phase}
	if source.Name != "" {
		about.Source = store.Text(source.Name)
	}
	about, err = s.storePolicy(about, rules)
	return rules, about, err
}

// storePolicy keeps a policy whole in the journal, and fills in its digest and summary.
func (s *supervisor) storePolicy(about store.Policy, rules *policy.Policy) (_ store.Policy, err error) {
	about.Summary = texts(rules.Summary())
	about.Digest, err = s.keep(rules.Freeze())
	return about, err
}

func texts(lines []string) (converted []store.Text) {
	for _, line := range lines {
		converted = append(converted, store.Text(line))
	}
	return converted
}

func invalidPolicy(err error) error {
	e := runner.Invalid.Errorf("%v", err).WithHint("mend it, and try it with `agentgate policy check`")
	if bad, ok := errors.AsType[*policy.Error](err); ok && bad.Hint != "" {
		e.Hint = store.Text(bad.Hint)
	}
	return e
}

func (s *supervisor) requireTrust(ctx context.Context, root string, source policy.Source) error {
	trust, err := s.compare(ctx, root, source, devcontainer.File{})
	before, _ := splitTrusted(trust.Before) // the image is judged where it is used
	if err != nil || trust.Trusted || before == string(trust.Text) {
		return err
	}
	what := "has changed"
	if trust.Digest.IsZero() {
		what = "is gone"
	} else if before == "" {
		what = "is new"
	}
	return runner.Untrusted.Errorf("the policy of %s %s", root, what).WithHint("read it, then accept it with `agentgate policy trust`")
}

func (s *supervisor) compare(ctx context.Context, root string, source policy.Source, file devcontainer.File) (runner.Trust, error) {
	trust := runner.Trust{Project: store.Text(root)}
	if text := append(source.Canonical(), file.Canonical()...); len(text) > 0 {
		trust.Source, trust.Text, trust.Digest = store.Text(cmp.Or(source.Name, filepath.Join(root, file.Path))), store.Text(text), store.Sum(text)
	}
	trusted, err := s.journal.Trusted(ctx, trust.Project)
	if err != nil {
		return trust, err
	}
	before, err := store.ReadContent(ctx, s.journal, trusted)
	trust.Before, trust.Trusted = store.Text(before), trusted == trust.Digest
	return trust, err
}

func (s *supervisor) trustOf(ctx context.Context, from wire.From[store.Text]) (runner.Trust, error) {
	found, err := project.Find(string(from.Request), from.Env)
	if err != nil {
		return runner.Trust{}, err
	}
	return s.trustAt(ctx, found.Root)
}

func (s *supervisor) trustAt(ctx context.Context, root string) (runner.Trust, error) {
	source, err := policy.Find(root)
	var rules *policy.Policy
	if err == nil {
		rules, err = policy.Compile(source, policy.Options{})
	}
	if err != nil {
		return runner.Trust{}, invalidPolicy(err)
	}
	var file devcontainer.File
	if rules.Image() == "" {
		if file, err = devcontainer.Find(root); err != nil {
			return runner.Trust{}, err
		}
	}
	return s.compare(ctx, root, source, file)
}

func (s *supervisor) trust(ctx context.Context, seen runner.Trust) error {
	now, err := s.trustAt(ctx, string(seen.Project))
	switch {
	case err != nil:
		return err
	case now.Digest != seen.Digest:
		return runner.Stale.Errorf("the policy of %s changed while you read it", seen.Project).WithHint("run `agentgate policy trust` again")
	case now.Trusted:
		return nil
	}
	if _, err := s.keep([]byte(now.Text)); err != nil {
		return err
	}
	return s.journal.Append(0, s.operator, store.Trusted{Project: now.Project, Digest: now.Digest})
}
