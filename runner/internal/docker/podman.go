package docker

import (
	"archive/tar"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/system"
	"github.com/docker/docker/api/types/volume"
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

// readyForPodman makes the volumes that a container's mounts describe, as Podman
// would make plain ones in their place. The caller shares e.volumes.
func (e *Engine) readyForPodman(ctx context.Context, host *container.HostConfig) error {
	// Any would take the place of all that Podman is set up with. The guest forbids core dumps too.
	host.Ulimits = nil
	for _, m := range host.Mounts {
		if options := m.VolumeOptions; options != nil && options.DriverConfig != nil {
			request := volume.CreateOptions{Name: m.Source, Driver: "local", DriverOpts: options.DriverConfig.Options, Labels: options.Labels}
			if _, err := e.api.VolumeCreate(ctx, request); err != nil {
				return err
			}
		}
	}
	return nil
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
