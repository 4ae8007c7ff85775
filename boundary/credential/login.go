package credential

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"agentgate/boundary/hostfile"
)

// A Login is agentgate's own OAuth login for an agent. It is a source whose value
// is the access token, renewed when that is due. A lock on a file orders all its
// users, in any process, since a refresh token may work only once.
type Login struct {
	// Dir holds the files of all logins.
	Dir, Agent string
}

func (l Login) String() string { return "agentgate's login for " + l.Agent }

// A LoginState tells of a login, and holds no secret.
type LoginState struct {
	Since time.Time `json:"since"`
	// Expires is that of the access token, and zero if the server did not say.
	Expires time.Time `json:"expires,omitzero"`
	// Renews is set if there is a refresh token.
	Renews bool `json:"renews"`
	// Keyring is set if the tokens are there, and not in the file.
	Keyring bool `json:"keyring"`
}

// loginFile is what [Login.File] holds.
type loginFile struct {
	LoginState
	Renewed time.Time `json:"renewed,omitzero"`
	Tokens  tokens    `json:"tokens,omitzero"`
}

// tokens are all that it takes to use a login and to renew it.
type tokens struct {
	Access  string `json:"access"`
	Refresh string `json:"refresh,omitempty"`
	// Headers go along with the access token.
	Headers map[string]string `json:"headers,omitempty"`
	Client  oauthClient       `json:"client"`
}

// A loginOver is an error that only a new login mends.
type loginOver struct{ agent, why string }

func (e loginOver) Error() string { return fmt.Sprintf("%s; run `agentgate login %s`", e.why, e.agent) }

// File returns the one that says how the login is kept.
func (l Login) File() string { return filepath.Join(l.Dir, l.Agent+".json") }

func (l Login) item() Keyring {
	return Keyring{"application": "agentgate", "agent": l.Agent, "folder": l.Dir}
}

// State returns an error that wraps [fs.ErrNotExist] if there is no login.
func (l Login) State() (LoginState, error) {
	f, err := l.load()
	return f.LoginState, err
}

func (l Login) load() (f loginFile, err error) {
	data, err := os.ReadFile(l.File())
	if err == nil && (json.Unmarshal(data, &f) != nil || f.Since.IsZero()) {
		err = loginOver{l.Agent, l.File() + " is damaged"}
	}
	return f, err
}

func (l Login) lock(ctx context.Context) (unlock func(), err error) {
	if err := os.MkdirAll(l.Dir, 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(filepath.Join(l.Dir, l.Agent+".lock"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	for ctx.Err() == nil {
		if err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err == nil {
			return func() { file.Close() }, nil
		} else if !errors.Is(err, syscall.EWOULDBLOCK) {
			break
		}
		time.Sleep(10 * time.Millisecond) // a lock that waits could not be called off
		err = nil
	}
	file.Close()
	return nil, errors.Join(err, ctx.Err())
}

// save puts the tokens in the keyring if f says so and that works, and else in the file.
func (l Login) save(ctx context.Context, o operator, f loginFile) (LoginState, error) {
	f.Renews = f.Tokens.Refresh != ""
	if f.Keyring {
		secret, _ := json.Marshal(f.Tokens) // it holds only text
		if f.Keyring = l.item().write(ctx, o, l.String(), secret) == nil; f.Keyring {
			f.Tokens = tokens{}
		}
	}
	data, err := json.Marshal(f)
	if err == nil {
		err = hostfile.Write(l.File(), data)
	}
	return f.LoginState, err
}

// Forget removes the login, which running tasks then lose too. If its item stays
// in the keyring, stays says why.
func (l Login) Forget(ctx context.Context, env []string) (stays, err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	unlock, err := l.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	f, _ := l.load() // a damaged file goes too
	// An item may be left from before the keyring was once out of reach.
	if stays = l.item().remove(ctx, operator{env: env}); !f.Keyring {
		stays = nil
	}
	return stays, hostfile.Remove(l.File())
}

// due reports whether the access token should be renewed before another request.
func (f loginFile) due() bool {
	const early = 5 * time.Minute
	issued := f.Since
	if f.Renewed.After(issued) {
		issued = f.Renewed
	}
	return !f.Expires.IsZero() && time.Until(f.Expires) < min(early, f.Expires.Sub(issued)/2)
}

// read returns the access token, renewed if it is due or is one that a server has refused.
func (l Login) read(ctx context.Context, o operator) (*value, error) {
	// A token that is refused so soon is not at fault.
	const rest = time.Minute
	unlock, err := l.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	f, err := l.open(ctx, o)
	if err != nil {
		return nil, err
	}
	o.hide(f.Tokens.Refresh)
	stale := f.due
	rejected := f.Tokens.Access == o.refused && time.Since(f.Renewed) > rest
	if f.Renews && (f.due() || rejected) {
		renewed, err := l.renew(ctx, o, f)
		if retry := time.Now().Add(rest / 2); err == nil {
			f, stale = renewed, renewed.due
		} else if rejected || f.Expires.Before(retry) {
			return nil, err
		} else {
			stale = func() bool { return time.Now().After(retry) } // the old token serves meanwhile
		}
	} else if !f.Expires.IsZero() && time.Until(f.Expires) < 0 {
		return nil, loginOver{l.Agent, "it has expired"}
	}
	seen, err := os.Stat(l.File())
	return &value{
		fields: map[string]string{"": f.Tokens.Access}, headers: f.Tokens.Headers,
		stale: func() bool {
			now, err := os.Stat(l.File())
			return err != nil || !os.SameFile(now, seen) || !now.ModTime().Equal(seen.ModTime()) || stale()
		},
	}, err
}

// open is load with the tokens, wherever they are.
func (l Login) open(ctx context.Context, o operator) (loginFile, error) {
	f, err := l.load()
	if errors.Is(err, fs.ErrNotExist) {
		return f, loginOver{l.Agent, "it was removed"}
	} else if err != nil {
		return f, err
	}
	if f.Keyring {
		v, err := l.item().read(ctx, o)
		if errors.Is(err, errNoItem) {
			return f, loginOver{l.Agent, "it is gone from the keyring"}
		} else if err != nil {
			return f, err
		}
		_ = json.Unmarshal([]byte(v.fields[""]), &f.Tokens) // that shows next
	}
	if f.Tokens.Access == "" {
		return f, loginOver{l.Agent, "it holds no token"}
	}
	return f, nil
}

// renew outlasts its caller: once the server has the old refresh token, the new one must be saved.
func (l Login) renew(ctx context.Context, o operator, f loginFile) (loginFile, error) {
	asking, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	granted, err := f.Tokens.Client.refresh(asking, o, f.Tokens.Refresh)
	if refusal, ok := errors.AsType[grantRefused](err); ok {
		return f, loginOver{l.Agent, refusal.Error()}
	} else if err != nil {
		return f, fmt.Errorf("it could not be renewed: %w", err)
	}
	if granted.Refresh != "" {
		o.hide(granted.Refresh)
		f.Tokens.Refresh = granted.Refresh
	}
	f.Tokens.Access, f.Expires, f.Renewed = granted.Access, granted.expiry(), time.Now().UTC()
	saving, cancel := context.WithTimeout(context.WithoutCancel(ctx), keyringPatience)
	defer cancel()
	if f.LoginState, err = l.save(saving, o, f); err != nil {
		return f, fmt.Errorf("it was renewed, and could not be saved: %w", err)
	}
	return f, nil
}
