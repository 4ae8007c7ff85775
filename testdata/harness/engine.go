package harness

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/volume"
	"github.com/docker/docker/client"

	"agentgate/store"
)

// An engine is the harness's own view of a Docker engine.
type engine struct {
	endpoint string
	api      *client.Client
	busybox  func() (image string, err error)
}

// usualEndpoint returns the address that the docker command would use.
func usualEndpoint() string {
	if host := os.Getenv("DOCKER_HOST"); host != "" {
		return host
	}
	if out, err := exec.Command("docker", "context", "inspect", "--format", "{{.Endpoints.docker.Host}}").Output(); err == nil {
		return strings.TrimSpace(string(out))
	}
	return client.DefaultDockerHost
}

func connect(ctx context.Context, endpoint string) (*engine, error) {
	api, err := client.NewClientWithOpts(client.WithHost(endpoint))
	if err != nil {
		return nil, err
	}
	ping, err := api.Ping(ctx)
	if err != nil {
		return nil, err
	}
	api.NegotiateAPIVersionPing(ping)
	e := &engine{endpoint: endpoint, api: api}
	e.busybox = sync.OnceValues(e.importBusybox)
	return e, nil
}

// owned lists what the supervisors of a home have made for sandboxes, and not removed.
func (e *engine) owned(home string) (containers, volumes []string, err error) {
	return e.labelled(home, false)
}

// labelled lists a home's depots and their keepers, or else all the rest.
func (e *engine) labelled(home string, depots bool) (containers, volumes []string, err error) {
	const depot = "agentgate.depot"
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	ours := filters.NewArgs(filters.Arg("label", "agentgate.home="+store.Sum([]byte(home)).Short()))
	cs, err := e.api.ContainerList(ctx, container.ListOptions{All: true, Filters: ours})
	if err != nil {
		return nil, nil, err
	}
	for _, c := range cs {
		if (c.Labels[depot] != "") == depots {
			containers = append(containers, c.ID)
		}
	}
	vs, err := e.api.VolumeList(ctx, volume.ListOptions{Filters: ours})
	for _, v := range vs.Volumes {
		if (v.Labels[depot] != "") == depots {
			volumes = append(volumes, v.Name)
		}
	}
	return containers, volumes, err
}

// sweep removes what a home has left in the engine, and reports all but a depot as a failure.
func (e *engine) sweep(home string) error {
	containers, volumes, err := e.owned(home)
	keepers, depots, _ := e.labelled(home, true) // it would fail as the last did
	if containers = append(containers, keepers...); len(containers)+len(volumes) > 0 {
		err = fmt.Errorf("left in the engine: containers %q, volumes %q", containers, volumes)
	}
	for _, id := range containers {
		err = errors.Join(err, e.api.ContainerRemove(context.Background(), id, container.RemoveOptions{Force: true, RemoveVolumes: true}))
	}
	for _, name := range append(volumes, depots...) {
		err = errors.Join(err, e.api.VolumeRemove(context.Background(), name, true))
	}
	return err
}

// sandboxes waits until the home has so many containers, and as many volumes.
func (s *script) sandboxes(args []string) {
	want, err := strconv.Atoi(args[0])
	s.Check(err)
	var containers, volumes []string
	if !await(func() bool {
		containers, volumes, err = s.engine.owned(s.Getenv("AGENTGATE_HOME"))
		return err != nil || len(containers) == want && len(volumes) == want
	}) {
		s.Fatalf("the engine has containers %q and volumes %q", containers, volumes)
	}
	s.Check(err)
}
