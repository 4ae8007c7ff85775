package docker

import (
	"archive/tar"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/api/types/mount"
	"github.com/docker/docker/api/types/system"

	"agentgate/runner"
	"agentgate/runner/internal/sandbox"
	"agentgate/runner/internal/wire"
)

// podmanInfo reads a field that the client library drops: Podman 4 says only there that it is rootless.
func (e *Engine) podmanInfo(ctx context.Context) (system.Info, error) {
	var info struct {
		system.Info
		Rootless bool
	}
	response, err := e.line.route.Load().get(ctx, e.line.transport, "/v"+e.api.ClientVersion()+"/info")
	if err != nil {
		return info.Info, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return info.Info, fmt.Errorf("it answers %s when asked about itself", response.Status)
	}
	if err = json.NewDecoder(response.Body).Decode(&info); info.Rootless {
		info.SecurityOptions = append(info.SecurityOptions, "name=rootless")
	}
	return info.Info, err
}

// inspectWhole waits for an image that another is importing, which Podman names before it can describe it.
func (e *Engine) inspectWhole(ctx context.Context, name string) (image.InspectResponse, error) {
	for deadline := time.Now().Add(5 * time.Second); ; time.Sleep(100 * time.Millisecond) {
		details, err := e.api.ImageInspect(ctx, name)
		if !e.podman || !errdefs.IsInternal(err) || time.Now().After(deadline) {
			return details, err
		}
	}
}

// profileFile is where a sandbox on Podman has the policy's seccomp profile. Podman
// takes one only as a path, and a file of the sandbox's has one that it can read.
const profileFile = "/.agentgate/seccomp.json"

func withProfileFile(s sandbox.Spec) sandbox.Spec {
	if profile := s.Confinement.Profiles.Seccomp; profile != "" {
		files := map[string]string{profileFile: profile}
		maps.Copy(files, s.Files)
		s.Files = files
	}
	return s
}

func (b *box) fitPodman(config *container.Config, host *container.HostConfig) {
	if b.spec.Confinement.Runtime == "" {
		config.Env = append(config.Env, wire.PodmanVariable+"=1")
	}
	for _, m := range b.at.binds {
		if m.Target == profileFile {
			inline := func(option string) bool { return strings.HasPrefix(option, "seccomp=") }
			host.SecurityOpt = append(slices.DeleteFunc(host.SecurityOpt, inline), "seccomp="+m.Source)
		}
	}
}

// readyForPodman makes the volumes that a container's mounts describe, as Podman
// would make plain ones in their place. The caller shares e.volumes.
func (e *Engine) readyForPodman(ctx context.Context, host *container.HostConfig) error {
	// Any would take the place of all that Podman is set up with. The guest forbids core dumps too.
	host.Ulimits = nil
	if err := e.makeVolumes(ctx, host); err != nil {
		return err
	}
	return e.spellOddPaths(host)
}

// spellOddPaths uses the older way to name a mount where the newer fails. Podman
// joins the fields of the newer with commas, and of the older with colons.
func (e *Engine) spellOddPaths(host *container.HostConfig) (err error) {
	refuse := func(path string) {
		err = runner.NotStarted.Errorf("Podman at %s cannot mount %s, for the colon in its path", e.endpoint, path).WithHint("rename the folder, or use a Docker engine")
	}
	host.Mounts = slices.DeleteFunc(host.Mounts, func(m mount.Mount) bool {
		switch both := m.Source + m.Target; {
		case !strings.ContainsAny(both, `,"`):
			return false
		case strings.Contains(both, ":"):
			refuse(m.Target)
		case m.Type == mount.TypeVolume:
			host.Binds = append(host.Binds, m.Source+":"+m.Target+":nocopy")
		default:
			host.Binds = append(host.Binds, m.Source+":"+m.Target+":ro,bind")
		}
		return true
	})
	for folder := range host.Tmpfs {
		if strings.Contains(folder, ":") {
			refuse(folder)
		}
	}
	return err
}

// rootForPodman leaves the link /var/tmp out of a root file system. Podman mounts
// memory there, which would cover /tmp and any project in it.
func rootForPodman(root []byte) ([]byte, error) {
	var out bytes.Buffer
	from, to := tar.NewReader(bytes.NewReader(root)), tar.NewWriter(&out)
	for {
		header, err := from.Next()
		if errors.Is(err, io.EOF) {
			err = to.Close()
			return out.Bytes(), err
		}
		if err == nil && header.Name != "var/tmp" {
			if err = to.WriteHeader(header); err == nil {
				_, err = io.Copy(to, from)
			}
		}
		if err != nil {
			return nil, err
		}
	}
}
