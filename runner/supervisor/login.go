package supervisor

import (
	"context"
	"net/http"
	"slices"

	"agentgate/boundary/credential"
	"agentgate/boundary/gateway"
	"agentgate/boundary/policy"
	"agentgate/runner"
	"agentgate/runner/internal/feed"
	"agentgate/store"
)

// planLogin makes a task the login of an agent: its own command for that, with an
// empty home and only its servers. None of this is in the task's setup, so that
// running the task again could not log in past the catcher.
func (s *supervisor) planLogin(ctx context.Context, p *plan, spec runner.Spec) error {
	profile, err := policy.OpenAgent(s.settingsDir(p.env), spec.Login)
	if err != nil {
		return invalidPolicy(err)
	} else if profile.Login.Args == nil {
		return runner.Invalid.Errorf("%s has no login", profile.Title)
	}
	a := &agentPlan{}
	a.Agent = profile
	if err := s.showAgent(ctx, p, a); err != nil {
		return err
	}
	if p.policy, err = p.policy.WithNetwork(profile.Login.Network); err == nil {
		p.policy, err = p.policy.WithAgent(policy.Needs{Agent: profile.Name, Program: a.itself, Helpers: a.Helpers, Runs: a.Runs})
	}
	if err != nil {
		return invalidPolicy(err)
	}
	a.Values = map[string]string{"home": p.box.View.Home}
	p.login = &loginPlan{
		Login: profile.Login, place: s.home.Login(profile.Name), env: a.Variables(nil),
		command: slices.Concat([]string{a.program}, profile.Login.Args, spec.LoginArgs),
	}
	p.setup.Policy.Summary = texts(p.policy.Summary())
	return nil
}

type loginPlan struct {
	policy.Login
	place        credential.Login
	command, env []string
}

// catchLogin readies a task that is a login, before it has a gateway. Nothing
// that it prints or is typed into it is recorded, as that holds one-time codes.
func (s *supervisor) catchLogin(t *live) {
	l := t.login
	if l == nil {
		return
	}
	t.start.Command, t.start.Env = l.command, append(t.start.Env, l.env...)
	t.recorder = feed.NewRecorder(0, func(store.Output) {})
	t.opensTLS, t.secrets = true, catching{t.secrets, &credential.Catcher{
		Login: l.place, TokenURL: l.Token, RenewURL: l.TokenURL, Claims: l.Claims, Env: t.env, Masker: t.masks,
		Record: func() error {
			return s.journal.Append(t.id, s.operator, store.Notice{Text: store.Text("a new login is kept for " + l.place.Agent)})
		},
	}}
}

// catching has every request of a sandbox pass a catcher in place of the broker,
// which would ask before a login sent its own tokens to its own server.
type catching struct {
	gateway.Secrets
	catcher *credential.Catcher
}

func (catching) Opens(string, int) bool { return true }

func (c catching) RoundTrip(r *http.Request, next http.RoundTripper) (*http.Response, error) {
	return c.catcher.RoundTrip(r, next)
}
