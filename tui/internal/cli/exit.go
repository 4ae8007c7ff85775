package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"agentgate/runner"
	"agentgate/tui/internal/safe"
)

// An exitStatus ends a command with a code and no message, as when the code is
// a task's.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// exit prints err, if there is one, and returns its exit code.
func (a *app) exit(err error) int {
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	e := runner.AsError(err)
	// A line feed is escaped too: a file's name must not pass for a hint.
	a.notef("%s", safe.Line(strings.TrimSpace(string(e.Message))))
	if e.Hint != "" {
		fmt.Fprintf(a.Err, "hint: %s\n", safe.Line(string(e.Hint)))
	}
	return exitCode(e.Code)
}

func exitCode(code runner.Code) int {
	switch code {
	case runner.Invalid, runner.Untrusted:
		return 2
	case runner.Conflict, runner.Moved, runner.Stale:
		return 3
	case runner.Damaged:
		return 4
	case runner.NotStarted:
		return 125
	}
	return 1
}

// usageError makes err wrong usage of cmd, and keeps a hint that it has.
func usageError(cmd *cobra.Command, err error) error {
	e := runner.AsError(err)
	e.Code = runner.Invalid
	if e.Hint == "" {
		return e.WithHint("usage: %s; see `%s --help`", cmd.UseLine(), cmd.CommandPath())
	}
	return e
}

// takes accepts from least to most arguments, each of which is a noun.
func takes(least, most int, noun string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		name := strings.TrimPrefix(cmd.CommandPath(), "agentgate ")
		switch {
		case len(args) < least:
			return fmt.Errorf("%s needs a %s", name, noun)
		case len(args) > most && most == 0:
			return fmt.Errorf("%s takes no arguments, but got %s", name, safe.Command(args))
		case len(args) > most:
			return fmt.Errorf("%s takes one %s, but got %s", name, noun, safe.Command(args))
		}
		return nil
	}
}

// refuseEmpty refuses flags that were given an empty value. An unset shell
// variable must not turn `--digest "$D"` into no check at all.
func refuseEmpty(cmd *cobra.Command, names ...string) error {
	for _, name := range names {
		if flag := cmd.Flags().Lookup(name); flag.Changed && flag.Value.String() == "" {
			return runner.Invalid.Errorf("--%s is empty", name).WithHint("give it a value, or leave it out")
		}
	}
	return nil
}
