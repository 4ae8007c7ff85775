// Package cli is agentgate's command line, one file a command.
//
// A command is a method of app that returns a cobra command. It writes results
// to app.out and notices through app.notef, escapes whatever came from a task,
// and returns errors: only [Run] prints them and picks the exit code.
package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agentgate/boundary/environ"
	"agentgate/runner"
)

// A System is what commands take from the process that runs them.
type System struct {
	// A stream that is an *os.File may be a terminal.
	In       io.Reader
	Out, Err io.Writer
	Env      []string
	Getwd    func() (string, error)
	Now      func() time.Time
}

type app struct {
	System
	// out buffers Out. A failure to write is reported once, by Run.
	out *bufio.Writer
	// ink colours what goes to out.
	ink ink

	// midLine is set when a task left the cursor after some of its text.
	midLine bool

	// understood is set once the arguments are accepted. An error before that
	// is wrong usage.
	understood bool
	home       runner.Home
	client     *runner.Client
}

// Run carries out one command line and returns its exit code.
func Run(ctx context.Context, system System, args []string) int {
	a := newApp(system)
	root := a.rootCommand()
	if slices.Equal(args, []string{manRole}) {
		a.printf("%s", strings.TrimSpace(manPage(root)))
		return a.exit(a.out.Flush())
	}
	root.SetArgs(append([]string{}, args...)) // cobra reads os.Args in place of nil
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && !a.understood {
		err = usageError(cmd, err)
	}
	if flushErr := a.out.Flush(); err == nil && flushErr != nil {
		err = fmt.Errorf("cannot write the result: %w", flushErr)
	}
	a.noteMismatch()
	return a.exit(err)
}

func newApp(system System) *app {
	a := &app{System: system, out: bufio.NewWriter(system.Out)}
	a.ink = a.inkFor(system.Out)
	return a
}

// findHome readies the client. It starts nothing.
func (a *app) findHome() (err error) {
	a.home, err = runner.FindHome()
	a.client = runner.NewClient(a.home)
	return err
}

func (a *app) getenv(name string) string { return environ.Get(a.Env, name) }

// abs resolves a path that the operator gave against the current folder.
func (a *app) abs(path string) (string, error) {
	if filepath.IsAbs(path) {
		return filepath.Clean(path), nil
	}
	dir, err := a.Getwd()
	if err != nil {
		return "", runner.Invalid.Errorf("cannot find the current folder: %v", err).WithHint("cd to a folder that exists")
	}
	return filepath.Join(dir, path), nil
}

// printf writes one line of a result. Its arguments must be escaped already.
func (a *app) printf(format string, args ...any) { fmt.Fprintf(a.out, format+"\n", args...) }

// notef writes one line for the operator, after any results so far. Its
// arguments must be escaped already.
func (a *app) notef(format string, args ...any) {
	_ = a.out.Flush() // the error stays in out
	if a.midLine {
		fmt.Fprintln(a.Err)
		a.midLine = false
	}
	fmt.Fprintf(a.Err, "agentgate: "+format+"\n", args...)
}

// printJSON writes value as the whole result, indented.
func (a *app) printJSON(value any) error {
	encoder := json.NewEncoder(a.out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
