package docker

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"slices"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/image"

	"agentgate/runner/internal/sandbox"
	"agentgate/runner/internal/toolchain"
	"agentgate/store"
)

// Image finds an image in the engine. With no name it is the host's, which is
// made on first use.
func (e *Engine) Image(ctx context.Context, name string) (sandbox.Image, error) {
	if name == "" {
		return e.hostImage(ctx)
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	found, err := e.inspect(ctx, name)
	if err != nil {
		return sandbox.Image{}, e.explain(err)
	}
	return found, e.fits(ctx, name, found.System, found.Architecture)
}

func (e *Engine) hostImage(ctx context.Context) (sandbox.Image, error) {
	root := toolchain.RootTar()
	if e.podman {
		var err error
		if root, err = rootForPodman(root); err != nil {
			return sandbox.Image{}, err
		}
	}
	found, err := e.madeImage(ctx, "agentgate-host", root)
	found.Host = true
	return found, err
}

// emptyImage is for containers that run nothing but this program.
func (e *Engine) emptyImage(ctx context.Context) (sandbox.Image, error) {
	var root bytes.Buffer
	archive := tar.NewWriter(&root)
	if err := errors.Join(archive.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: "tmp/", Mode: 0o1777}), archive.Close()); err != nil {
		return sandbox.Image{}, err
	}
	return e.madeImage(ctx, "agentgate-empty", root.Bytes())
}

// madeImage imports a root file system on its first use.
func (e *Engine) madeImage(ctx context.Context, repository string, root []byte) (sandbox.Image, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	name := repository + ":" + store.Sum(root).Short()
	found, err := e.inspect(ctx, name)
	if errdefs.IsNotFound(err) {
		if err = e.importImage(ctx, name, root); err == nil {
			found, err = e.inspect(ctx, name)
		}
	}
	if err != nil {
		return sandbox.Image{}, e.explain(err)
	}
	return found, nil
}

// importImage takes turns, since two imports would leave an image with no name.
func (e *Engine) importImage(ctx context.Context, name string, root []byte) error {
	e.importing.Lock()
	defer e.importing.Unlock()
	if _, err := e.inspect(ctx, name); err == nil {
		return nil
	}
	progress, err := e.api.ImageImport(ctx, image.ImportSource{Source: bytes.NewReader(root), SourceName: "-"}, name, image.ImportOptions{})
	if err != nil {
		return err
	}
	defer progress.Close()
	_, err = io.Copy(io.Discard, progress)
	return err
}

func (e *Engine) inspect(ctx context.Context, name string) (sandbox.Image, error) {
	details, err := e.inspectWhole(ctx, name)
	found := sandbox.Image{ID: details.ID, System: details.Os, Architecture: details.Architecture}
	if details.Config != nil {
		found.Env = details.Config.Env
		found.Volumes = slices.Sorted(maps.Keys(details.Config.Volumes))
	}
	return found, err
}
