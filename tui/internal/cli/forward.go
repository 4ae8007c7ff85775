package cli

import (
	"context"
	"net"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"github.com/spf13/cobra"

	"agentgate/runner"
	"agentgate/store"
	"agentgate/tui/internal/safe"
)

func (a *app) forwardCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "forward TASK [LOCAL:]PORT",
		Short: "Reach a server in a task's sandbox",
		Long: `Listen on your loopback, and join each connection to a port in a live task's
sandbox, until the task ends or you interrupt. The local port is the same unless
LOCAL names another, and 0 picks a free one. The address goes to stdout.`,
		Example: `  agentgate forward t1 3000
  agentgate forward t1 8080:3000`,
		Args:              takes(2, 2, "argument"),
		ValidArgsFunction: a.completeFirst(tasksThat(liveTask)),
		RunE: func(cmd *cobra.Command, args []string) error {
			local, port, err := parsePorts(args[1])
			if err != nil {
				return err
			}
			return a.onTasks(func(ctx context.Context, task store.Task) error { return a.forward(ctx, task, local, port) })(cmd, args[:1])
		},
	}
}

func parsePorts(text string) (local, port int, err error) {
	first, second, both := strings.Cut(text, ":")
	if !both {
		second = first
	}
	outside, localErr := strconv.ParseUint(first, 10, 16)
	inside, portErr := strconv.ParseUint(second, 10, 16)
	if localErr != nil || portErr != nil || inside == 0 {
		return 0, 0, runner.Invalid.Errorf("%q is not a port", text).WithHint("write one from 1 to 65535, such as 3000, or LOCAL:PORT, such as 8080:3000")
	}
	return int(outside), int(inside), nil
}

func (a *app) forward(ctx context.Context, task store.Task, local, port int) error {
	if !task.State.Live() {
		return runner.Failed.Errorf("%s has ended", task.ID).WithHint("`agentgate resume %s` runs it again", task.ID)
	}
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: local})
	if err != nil {
		return runner.Failed.Errorf("%v", err).WithHint("`agentgate forward %s 0:%d` picks a free port", task.ID, port)
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	a.printf("%s", listener.Addr())
	a.notef("http://%s leads to port %d of %s until it ends; Ctrl-C stops", listener.Addr(), port, task.ID)
	_ = a.out.Flush() // a failure shows at the end

	var connections sync.WaitGroup
	var saying sync.Mutex
	client := a.client.Passive()
	connections.Go(func() {
		for {
			conn, err := listener.AcceptTCP()
			if err != nil {
				stop()
				return
			}
			connections.Go(func() {
				if err := client.Forward(ctx, task.ID, port, conn); err != nil && ctx.Err() == nil {
					saying.Lock()
					defer saying.Unlock()
					a.notef("%s", safe.Line(err.Error()))
				}
			})
		}
	})
	_, err = client.Wait(ctx, task.ID)
	interrupted := ctx.Err() != nil
	stop()
	listener.Close()
	connections.Wait()
	if interrupted {
		return nil
	} else if err == nil {
		a.notef("%s has ended", task.ID)
	}
	return err
}
