package docker

import (
	"bytes"
	"context"
	"io"
	"maps"
	"slices"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/client"

	"agentgate/runner"
	"agentgate/runner/internal/sandbox"
	"agentgate/runner/internal/toolchain"
	"agentgate/store"
)

// Image finds an image in the engine. With no name it is the host's, which is
// made on first use.
func (e *Engine) Image(ctx context.Context, name string) (sandbox.Image, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if name == "" {
		return e.hostImage(ctx)
	}
	found, err := e.inspect(ctx, name)
	if err != nil && !client.IsErrConnectionFailed(err) && ctx.Err() == nil {
		return sandbox.Image{}, runner.NotStarted.Errorf("the Docker engine has no image %s", name).
			WithHint("fetch it with `docker pull %s`, or leave out --image to use this machine's toolchains", store.Words{name})
	} else if err != nil {
		return sandbox.Image{}, e.explain(err)
	}
	return found, nil
}

func (e *Engine) hostImage(ctx context.Context) (sandbox.Image, error) {
	root := toolchain.RootTar()
	name := "agentgate-host:" + store.Sum(root).Short()
	found, err := e.inspect(ctx, name)
	if errdefs.IsNotFound(err) {
		if err = e.importImage(ctx, name, root); err == nil {
			found, err = e.inspect(ctx, name)
		}
	}
	if err != nil {
		return sandbox.Image{}, e.explain(err)
	}
	found.Host = true
	return found, nil
}

// importImage takes turns, since two imports would leave an image with no name.
func (e *Engine) importImage(ctx context.Context, name string, tar []byte) error {
	e.connecting.Lock()
	defer e.connecting.Unlock()
	if _, err := e.inspect(ctx, name); err == nil {
		return nil
	}
	progress, err := e.api.ImageImport(ctx, image.ImportSource{Source: bytes.NewReader(tar), SourceName: "-"}, name, image.ImportOptions{})
	if err != nil {
		return err
	}
	defer progress.Close()
	_, err = io.Copy(io.Discard, progress)
	return err
}

func (e *Engine) inspect(ctx context.Context, name string) (sandbox.Image, error) {
	details, err := e.api.ImageInspect(ctx, name)
	found := sandbox.Image{ID: details.ID}
	if details.Config != nil {
		found.Env = details.Config.Env
		found.Volumes = slices.Sorted(maps.Keys(details.Config.Volumes))
	}
	return found, err
}
