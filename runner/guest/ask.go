//go:build linux

package guest

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/pflag"

	"agentgate/runner/internal/probe"
	"agentgate/runner/internal/wire"
	"agentgate/store"
)

const usage = `This is a sandbox. Nothing leaves it until the operator approves.

  agentgate request [--reason TEXT] -- COMMAND...
        Ask to run COMMAND outside, in the real project. Waits, and passes on
        its output and exit code. No shell is added.
  agentgate propose [-m TEXT]
        Propose the changes so far, and wait for the decision. Changes left
        at the task's end are proposed without asking.
  agentgate mcp
        Serve the policy's tools, and request and propose, to an MCP client
        on standard input and output.
` + familyUsage + `
HTTP and HTTPS go through $HTTPS_PROXY, and a host that the policy does not name
waits for the operator. host.agentgate.internal is the operator's machine.

A denial exits 126, with the reason on stderr. $AGENTGATE_NOTICES names a file
that gains a line for each decision that nothing waited for.
`

// inside reports whether this process is a sandbox's copy of agentgate.
func inside() bool {
	program, err := os.Executable()
	return err == nil && strings.HasPrefix(program, wire.ProgramDir+"/")
}

// runAsk runs the command line of a sandbox, and returns its exit code.
func runAsk(args []string, stdout, stderr io.Writer) int {
	if len(args) > 2 && args[0] == trampolineRole {
		return trampoline(args[1], args[2:])
	}
	if len(args) > 0 && wire.Op(args[0]) == wire.OpHook {
		return hook(args[1:], os.Stdin, stdout, stderr)
	}
	if len(args) > 0 && args[0] == wire.ProbeRole {
		return probe.Main(args[1:], os.Stdin, stdout)
	}
	if slices.Equal(args, []string{string(wire.OpTools), joinGroupFlag}) {
		joinParentsGroup()
		args = args[:1]
	}
	op, ask, err := parse(args)
	if errors.Is(err, pflag.ErrHelp) {
		fmt.Fprint(stdout, usage)
		return 0
	} else if err != nil {
		fmt.Fprintf(stderr, "agentgate: %v\nhint: see `agentgate help`\n", err)
		return 2
	}
	var code int
	if op == wire.OpTools {
		code, err = relayTools(os.Stdin, stdout, stderr)
	} else {
		code, err = call(op, ask, stdout, stderr)
	}
	if err != nil {
		printError(stderr, err)
		return wire.ExitFailed
	}
	return code
}

func printError(w io.Writer, err error) {
	fmt.Fprintf(w, "agentgate: %v\n", err)
	if remote, ok := errors.AsType[*wire.RemoteError](err); ok && remote.Hint != "" {
		fmt.Fprintf(w, "hint: %s\n", remote.Hint)
	}
}

func parse(args []string) (op wire.Op, ask wire.Ask, err error) {
	if len(args) == 0 || args[0] == "help" || args[0] == "--help" || args[0] == "-h" {
		return op, ask, pflag.ErrHelp
	}
	flags := pflag.NewFlagSet(args[0], pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.SetInterspersed(false)
	if op, ok := familyOps[args[0]]; ok {
		ask, err = parseFamily(op, flags, args[1:], os.Stdin)
		return op, ask, err
	}
	switch op = wire.Op(args[0]); op {
	case wire.OpRequest:
		flags.StringVar((*string)(&ask.Reason), "reason", "", "")
	case wire.OpTools:
	case wire.OpPropose:
		flags.StringVarP((*string)(&ask.Reason), "message", "m", "", "")
	default:
		return op, ask, fmt.Errorf("inside a sandbox the commands are request, propose, mcp, run, wait, stop, send and receive, not %q", args[0])
	}
	if err := flags.Parse(args[1:]); err != nil {
		return op, ask, err
	}
	ask.Command = flags.Args()
	switch {
	case op == wire.OpRequest && len(ask.Command) == 0:
		return op, ask, errors.New("request needs a command")
	case op == wire.OpTools && len(ask.Command) > 0:
		return op, ask, errors.New("mcp takes no arguments")
	case op == wire.OpPropose && len(ask.Command) > 0:
		return op, ask, errors.New("propose takes no arguments here; give a message with -m")
	}
	ask.Dir = workingDir()
	return op, ask, nil
}

func workingDir() store.Text {
	dir, _ := syscall.Getwd() // a folder that is gone counts as outside the project
	return store.Text(dir)
}

func dialGuest() (*wire.Conn, error) {
	raw, err := net.Dial("unix", address)
	if err != nil {
		return nil, fmt.Errorf("cannot reach the supervisor: %w", err)
	}
	return wire.New(raw, wire.FromGuest), nil
}

func call[Request any](op wire.Op, ask Request, stdout, stderr io.Writer) (int, error) {
	conn, err := dialGuest()
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	_ = conn.Begin(op, ask) // a call that is refused early has the reason waiting below
	exit, err := conn.Output(stdout, stderr, nil)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the supervisor ended before it answered")
	}
	return exit.Code, err
}
