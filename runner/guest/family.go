//go:build linux

package guest

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/pflag"

	"agentgate/boundary/policy"
	"agentgate/runner/internal/wire"
	"agentgate/store"
)

const familyUsage = `  agentgate run [-d] [--role R] [--phase P] [--agent A] [--reason TEXT] -- COMMAND...
        Ask for a child task, on a copy of this task's files. Waits, and passes
        on its output and exit code; with -d, prints its id. Its changes go to
        the operator, not to this task. It ends when this task does.
  agentgate wait [--timeout 30s] CHILD
  agentgate stop CHILD
        Wait for a child and pass on its output and exit code, or stop it.
  agentgate send TASK TEXT
  agentgate receive [--timeout 30s] [--json]
        Send a message, or wait for the next. TASK is an id, a name or "parent",
        and a TEXT of - is standard input. A timeout exits 124.
`

// familyOps holds the call that each command about other tasks makes.
var familyOps = map[string]wire.Op{
	"run": wire.OpStartChild, "wait": wire.OpWaitChild, "stop": wire.OpStopChild, "send": wire.OpSend, "receive": wire.OpReceive,
}

// parseFamily reads the arguments of one of [familyOps].
func parseFamily(op wire.Op, flags *pflag.FlagSet, args []string, stdin io.Reader) (ask wire.Ask, err error) {
	f := &ask.Family
	switch op {
	case wire.OpStartChild:
		flags.BoolVarP(&f.Detach, "detach", "d", false, "")
		flags.StringVar(&f.Agent, "agent", "", "")
		flags.StringVar(&f.Role, "role", "", "")
		flags.StringVar(&f.Phase, "phase", "", "")
		flags.StringVar((*string)(&ask.Reason), "reason", "", "")
	case wire.OpReceive:
		flags.BoolVar(&f.JSON, "json", false, "")
		fallthrough
	case wire.OpWaitChild:
		flags.SetInterspersed(true)
		flags.Func("timeout", "", func(text string) error {
			wait, err := time.ParseDuration(text)
			if f.Timeout = &wait; err != nil || wait < 0 {
				return errors.New("write a time such as 30s or 5m, or 0 not to wait")
			}
			return nil
		})
	}
	if err := flags.Parse(args); err != nil {
		return ask, err
	}
	switch rest := flags.Args(); {
	case op == wire.OpStartChild && len(rest) == 0:
		err = errors.New("run needs a command, or a prompt for an agent")
	case op == wire.OpStartChild:
		ask.Command, ask.Dir = rest, workingDir()
	case op == wire.OpReceive && len(rest) > 0:
		err = errors.New("receive takes no arguments")
	case op == wire.OpReceive:
	case op == wire.OpSend && len(rest) != 2:
		err = errors.New("send takes a task and one text; put a text with spaces in quotes")
	case op == wire.OpSend:
		f.Task = store.Text(rest[0])
		f.Text, err = messageText(rest[1], stdin)
	case len(rest) != 1:
		err = errors.New("name one child, by the id that `agentgate run -d` printed")
	default:
		f.Task = store.Text(rest[0])
	}
	return ask, err
}

func messageText(arg string, stdin io.Reader) (store.Text, error) {
	if arg != "-" {
		return store.Text(arg), nil
	}
	text, err := io.ReadAll(io.LimitReader(stdin, policy.LongestMessage+1))
	if len(text) > policy.LongestMessage {
		return "", fmt.Errorf("a message may have %d bytes, and this has more; send it in parts", policy.LongestMessage)
	}
	return store.Text(text), err
}
