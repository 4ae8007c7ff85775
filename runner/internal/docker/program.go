package docker

import (
	"archive/tar"
	"bufio"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"github.com/docker/docker/api/types/container"

	"agentgate/runner"
	"agentgate/runner/internal/depot"
	"agentgate/runner/internal/sandbox"
)

// architecture returns Go's name for the engine's processor.
func (e *Engine) architecture(ctx context.Context) (string, error) {
	info, err := e.describe(ctx)
	if err != nil {
		return "", err
	}
	if info.OSType != "linux" {
		return "", runner.NotStarted.Errorf("the Docker engine at %s runs %s containers", e.endpoint, info.OSType).WithHint("switch it to Linux containers")
	}
	switch info.Architecture {
	case "x86_64":
		return "amd64", nil
	case "aarch64":
		return "arm64", nil
	}
	return info.Architecture, nil
}

// program returns the build of this program that the engine's containers run.
func (e *Engine) program(ctx context.Context) (sandbox.Program, error) {
	architecture, err := e.architecture(ctx)
	if err != nil {
		return sandbox.Program{}, err
	}
	return e.pool.program(architecture)
}

// executable is the file of a program that goes last, so that its size shows that all have arrived.
const executable = "bin/agentgate"

// sendProgram has the engine copy the program into the depot of a keeper that
// has not started, unless it is there.
func (e *Engine) sendProgram(ctx context.Context, keeper string, p sandbox.Program, progress func(string)) error {
	ours, err := os.Stat(filepath.Join(p.Dir, executable))
	if err != nil {
		return err
	}
	if theirs, err := e.api.ContainerStatPath(ctx, keeper, path.Join(depot.Dir, programPath(p), executable)); err == nil && theirs.Size == ours.Size() {
		return nil
	}
	meter := newMeter(progress, "agentgate")
	archive, pack := io.Pipe()
	var packing sync.WaitGroup
	defer packing.Wait()
	defer archive.Close()
	packing.Go(func() {
		pack.CloseWithError(packProgram(pack, p, e.line.route.Load().far(), func(sent int64) { meter(sent, ours.Size()) }))
	})
	return e.api.CopyToContainer(ctx, keeper, depot.Dir, archive, container.CopyToContainerOptions{})
}

func packProgram(out io.Writer, p sandbox.Program, compress bool, sent func(int64)) error {
	var names []string
	if err := fs.WalkDir(os.DirFS(p.Dir), ".", func(name string, _ fs.DirEntry, err error) error {
		names = append(names, name)
		return err
	}); err != nil {
		return err
	}
	buffered, finish := bufio.NewWriterSize(out, 256<<10), func() error { return nil }
	if out = buffered; compress {
		zipper, _ := gzip.NewWriterLevel(buffered, gzip.BestSpeed) // the level is valid
		out, finish = zipper, zipper.Close
	}
	archive := tar.NewWriter(&counter{Writer: out, report: sent})
	for _, name := range append(slices.DeleteFunc(names, func(name string) bool { return name == executable }), executable) {
		if err := packFile(archive, filepath.Join(p.Dir, name), path.Join(programPath(p), name)); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), finish(), buffered.Flush())
}

func packFile(archive *tar.Writer, source, name string) error {
	f, err := os.Open(source)
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	if info.IsDir() {
		return archive.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: name + "/", Mode: 0o755})
	}
	if err = archive.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: info.Size()}); err == nil {
		_, err = io.Copy(archive, f)
	}
	return err
}
