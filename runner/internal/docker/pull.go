package docker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/containerd/errdefs"
	"github.com/distribution/reference"
	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/api/types/registry"
	"github.com/docker/go-units"

	"agentgate/boundary/environ"
	"agentgate/runner"
	"agentgate/store"
)

// stalled is how long a pull may go without a word from the engine.
const stalled = 5 * time.Minute

// Pull has the engine fetch an image, unless it has it. The operator's login for
// that one registry goes to the engine, and nowhere else. Root is the project.
// Nothing is sent until record has succeeded.
func (e *Engine) Pull(ctx context.Context, name string, env []string, root string, record func(loginFrom string) error, progress func(string)) (pulled bool, err error) {
	asking, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if _, err := e.api.ImageInspect(asking, name); err == nil {
		return false, nil
	} else if !errdefs.IsNotFound(err) {
		return false, e.explain(err)
	}
	ref, err := reference.ParseNormalizedNamed(name)
	switch mode := environ.Get(env, "AGENTGATE_PULL"); {
	case err != nil:
		return false, runner.NotStarted.Errorf("the Docker engine has no image %s", name).WithHint("`docker images` lists those that it has")
	case mode == "never":
		return false, runner.NotStarted.Errorf("the Docker engine has no image %s, and AGENTGATE_PULL is never", name).
			WithHint("fetch it with `docker pull %s`, or name another with --image", store.Words{name})
	case mode != "" && mode != "missing":
		return false, runner.Invalid.Errorf("AGENTGATE_PULL cannot be %q", mode).WithHint("set it to missing or never")
	}
	progress("pulling " + name)
	// A public image needs no login, so a broken one matters only if the pull fails.
	login, from, loginErr := findLogin(ctx, env, root, reference.Domain(ref))
	if err := record(from); err != nil {
		return false, err
	}
	// The name comes last, as a terminal cuts the line.
	err = e.pull(ctx, reference.TagNameOnly(ref).String(), login, func(text string) { progress("pulled " + text + ": " + name) })
	if err == nil {
		return true, nil
	} else if ctx.Err() != nil {
		return false, ctx.Err()
	} else if down := e.down(err); down != nil {
		return false, down
	}
	cause := strings.TrimPrefix(err.Error(), "Error response from daemon: ")
	return false, runner.NotStarted.Errorf("cannot pull the image %s: %s", name, cause).WithHint("%s", pullHint(cause, reference.Domain(ref), from, loginErr))
}

func (e *Engine) pull(ctx context.Context, name string, login registry.AuthConfig, progress func(string)) error {
	auth, err := registry.EncodeAuthConfig(login)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(stalled, func() { cancel(fmt.Errorf("nothing arrived for %v", stalled)) })
	defer watchdog.Stop()
	events, err := e.api.ImagePull(ctx, name, image.PullOptions{RegistryAuth: auth})
	if err == nil {
		defer events.Close()
		err = followPull(events, func(text string) {
			watchdog.Reset(stalled)
			progress(text)
		})
	}
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// A layerPull is how far one layer has come.
type layerPull struct {
	received, size int64
	done           bool
}

// followPull sums up the engine's account of a pull, and returns the error in it.
func followPull(events io.Reader, progress func(string)) error {
	layers := map[string]layerPull{}
	for decoder := json.NewDecoder(events); ; {
		var event struct {
			ID, Status, Error string
			ProgressDetail    struct{ Current, Total int64 }
		}
		if err := decoder.Decode(&event); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		} else if event.Error != "" {
			return errors.New(event.Error)
		}
		layer := layers[event.ID]
		switch event.Status {
		case "Downloading":
			layer.received, layer.size = event.ProgressDetail.Current, event.ProgressDetail.Total
		case "Pulling fs layer", "Waiting", "Extracting":
		case "Download complete":
			layer.received = layer.size
		case "Pull complete", "Already exists":
			layer.received, layer.done = layer.size, true
		default:
			continue
		}
		layers[event.ID] = layer
		var all layerPull
		var done int
		for _, l := range layers {
			if all.received, all.size = all.received+l.received, all.size+l.size; l.done {
				done++
			}
		}
		text := fmt.Sprintf("%d of %d layers", done, len(layers))
		if all.size > 0 {
			text += fmt.Sprintf(", %s of %s", units.BytesSize(float64(all.received)), units.BytesSize(float64(all.size)))
		}
		progress(text)
	}
}

// pullHint goes by the words, as an engine gives most of these the same status.
func pullHint(cause, host, loginFrom string, loginErr error) string {
	says := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(strings.ToLower(cause), word) })
	}
	refused := says("unauthorized", "denied", "authentication", "auth credentials", "forbidden", "password")
	switch {
	case says("no matching manifest", "no image found in", "cannot be used on this platform"):
		return "it has no build for the engine's system; name an image that has one"
	case says("no space left"):
		return "free some space on the engine's disk, as with `docker image prune`"
	case loginErr != nil && (refused || says("toomanyrequests")):
		return fmt.Sprintf("it was tried with no login, since %v; mend that, or run `docker login %s`", loginErr, host)
	case says("toomanyrequests"):
		return fmt.Sprintf("the registry limits pulls; wait, or run `docker login %s`", host)
	case refused && loginFrom != "":
		return fmt.Sprintf("your login from %s was sent; check the name, or renew the login with `docker login %s`", loginFrom, host)
	case refused:
		return fmt.Sprintf("you have no login for that registry; check the name, or run `docker login %s`", host)
	case says("not found", "unknown"):
		return "check its name and its tag"
	}
	return fmt.Sprintf("check that the engine's machine can reach %s, and run this again: the layers that arrived are kept", host)
}

// fits refuses an image whose programs the engine's machine cannot run.
func (e *Engine) fits(ctx context.Context, name, system, architecture string) error {
	ours, err := e.architecture(ctx)
	if err != nil || system == "linux" && (architecture == ours || architecture == "" || architecture == "386" && ours == "amd64") {
		return err
	}
	return runner.NotStarted.Errorf("the image %s is for %s/%s, and the Docker engine at %s runs linux/%s", name, system, architecture, e.endpoint, ours).
		WithHint("get its build for that with `docker pull --platform linux/%s %s`, or name another image", ours, store.Words{name})
}
