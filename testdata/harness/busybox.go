package harness

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"

	"github.com/docker/docker/api/types/image"

	"agentgate/store"
)

// busybox sets $BUSYBOX to the name of an image that holds busybox alone.
func (s *script) busybox([]string) {
	name, err := s.engine.busybox()
	s.Check(err)
	s.Setenv("BUSYBOX", name)
}

// importBusybox needs no registry. The image is named for its content and kept,
// since another run of the tests may be using it.
func (e *engine) importBusybox() (string, error) {
	root, err := busyboxTar()
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	name := "agentgate-test-busybox:" + store.Sum(root).Short()
	if _, err := e.api.ImageInspect(ctx, name); err == nil {
		return name, nil
	}
	progress, err := e.api.ImageImport(ctx, image.ImportSource{Source: bytes.NewReader(root), SourceName: "-"}, name, image.ImportOptions{})
	if err != nil {
		return "", err
	}
	defer progress.Close()
	_, err = io.Copy(io.Discard, progress)
	return name, err
}

func busyboxTar() ([]byte, error) {
	path, err := exec.LookPath("busybox")
	if err != nil {
		return nil, err
	}
	program, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	applets, err := exec.Command(path, "--list").Output()
	if err != nil {
		return nil, err
	}
	var root bytes.Buffer
	w := tar.NewWriter(&root)
	err = errors.Join(
		w.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: "bin/", Mode: 0o755}),
		w.WriteHeader(&tar.Header{Name: "bin/busybox", Mode: 0o755, Size: int64(len(program))}),
	)
	_, failed := w.Write(program)
	for applet := range strings.FieldsSeq(string(applets)) {
		if applet != "busybox" {
			err = errors.Join(err, w.WriteHeader(&tar.Header{Typeflag: tar.TypeSymlink, Name: "bin/" + applet, Linkname: "busybox"}))
		}
	}
	err = errors.Join(err, failed, w.Close())
	return root.Bytes(), err
}
