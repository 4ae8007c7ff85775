package agent

import (
	"errors"
	"io/fs"
	"strings"
	"time"

	"agentgate/boundary/credential"
	"agentgate/boundary/policy"
	"agentgate/runner"
)

// byLogin returns the route of an agent that has none of its keys.
func byLogin(a *policy.Agent, env []string, login credential.Login, keys []string) (Route, error) {
	hint := "run `agentgate login " + a.Name + "` to use your subscription"
	if keys != nil {
		hint += ", or set " + strings.Join(keys, " or ")
	}
	switch state, err := login.State(); {
	case errors.Is(err, fs.ErrNotExist):
		return Route{}, runner.NotStarted.Errorf("%s has no key for its model, and no login", a.Title).WithHint("%s", hint)
	case err != nil:
		return Route{}, runner.NotStarted.Errorf("cannot read %s: %v", login, err)
	case !state.Renews && !state.Expires.IsZero() && time.Until(state.Expires) < 0:
		return Route{}, runner.NotStarted.Errorf("%s has expired", login).WithHint("%s", hint)
	}
	return NewRoute(a, a.Login.Model, login, env)
}
