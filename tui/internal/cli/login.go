package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"net"
	"os"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"agentgate/boundary/credential"
	"agentgate/boundary/policy"
	"agentgate/policies"
	"agentgate/runner"
	"agentgate/store"
	"agentgate/tui/internal/safe"
)

func (a *app) loginCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "login [flags] [AGENT [ARGUMENT...]]",
		Short: "Log an agent in to your subscription, or list the logins",
		Long: `Run an agent's own login in a sandbox, apart from your own login. agentgate keeps
the token, and the gateway adds it to the agent's requests when no API key is set.
Further arguments go to the agent's login. With no agent, list the logins.`,
		Example: `  agentgate login claude
  agentgate login codex --device-auth
  agentgate login`,
		SuggestFor:            []string{"auth", "signin"},
		DisableFlagsInUseLine: true,
		Args:                  takes(0, math.MaxInt, "agent"),
		ValidArgs:             policies.Agents(),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case len(args) == 0:
				return a.listLogins(asJSON)
			case asJSON:
				return runner.Invalid.Errorf("--json is for the list of logins").WithHint("agentgate login --json")
			case len(args) == 2 && (args[1] == "--help" || args[1] == "-h"):
				return cmd.Help()
			case len(args) > 1 && args[1] == "--":
				return a.logIn(cmd.Context(), args[0], args[2:])
			}
			return a.logIn(cmd.Context(), args[0], args[1:])
		},
	}
	cmd.Flags().SetInterspersed(false)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the list as a JSON array")
	return cmd
}

// withoutLogin is the next step for an agent that cannot log in.
func withoutLogin(profile *policy.Agent) string {
	var keys []string
	for _, m := range profile.Models {
		if m.Key != "" {
			keys = append(keys, m.Key)
		}
	}
	if keys == nil {
		return cmp.Or(profile.Login.Instead, "its profile names no key, so it needs none")
	}
	return cmp.Or(profile.Login.Instead, "set "+strings.Join(keys, " or "))
}

func (a *app) logIn(ctx context.Context, name string, args []string) error {
	profile, err := a.openAgent(name)
	if err != nil {
		return err
	} else if profile.Login.Args == nil {
		return runner.Invalid.Errorf("%s has no login that agentgate can keep outside its sandbox", profile.Title).WithHint("%s", withoutLogin(profile))
	}
	login := a.home.Login(name)
	before, _ := login.State() // there may be none
	err = a.runLogin(ctx, profile, args)
	state, missing := login.State()
	if _, exited := errors.AsType[exitStatus](err); missing != nil || state.Since.Equal(before.Since) {
		if err != nil && !exited {
			return err
		}
		return runner.Failed.Errorf("%s ended without a new login", profile.Title).WithHint("try `agentgate login %s` again, or %s", name, withoutLogin(profile))
	}
	a.printf("logged in to %s; the token is in %s, and any that it showed is a placeholder", safe.Line(profile.Title), a.keptIn(login, state))
	if key := a.keyOf(profile); key != "" {
		a.notef("%s is set, and is used in place of the login until you unset it", key)
	}
	return nil
}

// runLogin runs the login as a task on an empty project, and leaves nothing of either.
func (a *app) runLogin(ctx context.Context, profile *policy.Agent, args []string) error {
	var listener *net.TCPListener
	if port := profile.Login.Port; port != 0 {
		var err error
		if listener, err = net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port}); err == nil {
			defer listener.Close()
		} else if len(args) == 0 { // arguments may pick a login that needs no port
			return runner.Failed.Errorf("your browser has to come back to port %d: %v", port, err).WithHint("end what listens there, such as another login")
		}
	}
	dir, err := os.MkdirTemp(a.getenv("TMPDIR"), "agentgate-login-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }() // it holds nothing
	// With a repository of its own, the folder is not taken for a part of one above it.
	if err := errors.Join(os.Mkdir(dir+"/.git", 0o755), os.WriteFile(dir+"/.git/HEAD", []byte("ref: refs/heads/main\n"), 0o644),
		os.Mkdir(dir+"/.git/objects", 0o755), os.Mkdir(dir+"/.git/refs", 0o755)); err != nil {
		return err
	}
	r, err := a.launch(ctx, runner.Spec{
		Command: append([]string{"agentgate", "login", profile.Name}, args...), Login: profile.Name, LoginArgs: args,
		Dir: store.Text(dir), Env: a.Env, Policy: "default", Terminal: a.screenSize(),
	})
	if err != nil {
		return err
	}
	defer a.discard(context.WithoutCancel(ctx), r.task)
	if listener != nil {
		var connections sync.WaitGroup
		defer connections.Wait()
		forwarding, stop := context.WithCancel(ctx)
		defer stop()
		defer listener.Close()
		connections.Go(func() {
			for conn, err := listener.AcceptTCP(); err == nil; conn, err = listener.AcceptTCP() {
				connections.Go(func() { _ = a.client.Passive().Forward(forwarding, r.task, profile.Login.Port, conn) }) // the browser shows a failure
			}
		})
	}
	ended, err := r.run(ctx)
	if r.close(); errors.Is(err, errConsoleKey) || errors.Is(err, errHungUp) {
		return nil
	}
	a.noteCause(ended)
	return err
}

// discard ends a task if need be, and removes it.
func (a *app) discard(ctx context.Context, id store.TaskID) {
	_, _ = a.client.Stop(ctx, id) // it has mostly ended
	if err := a.client.Remove(ctx, id); err != nil {
		a.notef("%s is not removed: %s", id, safe.Line(err.Error()))
	}
}

func (a *app) keptIn(login credential.Login, state credential.LoginState) string {
	if state.Keyring {
		return "your keyring"
	}
	return safe.Path(a.fromHome(login.File()))
}

// keyOf returns the variable that gives an agent a key, if one is set.
func (a *app) keyOf(profile *policy.Agent) string {
	for _, m := range profile.Models {
		if m.Key != "" && a.getenv(m.Key) != "" {
			return m.Key
		}
	}
	return ""
}

type shownLogin struct {
	Agent string `json:"agent"`
	credential.LoginState
}

func (a *app) listLogins(asJSON bool) error {
	logins := []shownLogin{}
	rows := [][]string{a.headings("AGENT", "LOGIN", "KEPT IN", "USES")}
	for _, name := range policy.Agents(a.home.SettingsDir(a.getenv)) {
		profile, err := a.openAgent(name)
		if err != nil {
			return err
		}
		login := a.home.Login(name)
		row := []string{safe.Line(name), "none", "-", "-"}
		switch state, err := login.State(); {
		case errors.Is(err, fs.ErrNotExist) && profile.Login.Args == nil:
			row[1] = "not possible"
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			row[1] = "damaged"
		case !state.Renews && !state.Expires.IsZero() && state.Expires.Before(a.Now()):
			logins, row[1], row[2] = append(logins, shownLogin{name, state}), "expired", a.keptIn(login, state)
		default:
			logins, row[1], row[2], row[3] = append(logins, shownLogin{name, state}), "since "+a.clock(state.Since), a.keptIn(login, state), "the login"
		}
		row[3] = cmp.Or(a.keyOf(profile), row[3])
		rows = append(rows, row)
	}
	if asJSON {
		return a.printJSON(logins)
	}
	a.printTable("", rows)
	return nil
}

func (a *app) logoutCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "logout AGENT",
		Short: "Delete agentgate's login for an agent",
		Long: `Delete agentgate's login for an agent. Running tasks lose it too. Your own login
is not touched, and the token is not revoked at its provider.`,
		Args:      takes(1, 1, "agent"),
		ValidArgs: policies.Agents(),
		RunE: func(cmd *cobra.Command, args []string) error {
			login := a.home.Login(args[0])
			if _, err := login.State(); errors.Is(err, fs.ErrNotExist) || strings.Contains(args[0], "/") {
				return runner.NotFound.Errorf("there is no login for %q", args[0]).WithHint("`agentgate login` lists them")
			}
			stays, err := login.Forget(cmd.Context(), a.Env)
			if err != nil {
				return fmt.Errorf("cannot delete %s: %w", login, err)
			} else if stays != nil {
				a.notef("the item %q is still in your keyring, so delete it there: %s", login.String(), safe.Line(stays.Error()))
			}
			a.printf("logged out of %s", safe.Line(args[0]))
			return nil
		},
	}
}
