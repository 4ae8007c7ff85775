// Bench measures the real binary against a real engine, and prints one table
// of figures, their baselines from the same run, and their targets.
//
//	go run ./tui/internal/bench -agentgate ./agentgate [-groups start,files] [-quick]
//
// A group is a function in a file of its own, named in [groups]. It is given a
// [rig] that no other group has used, and returns its figures. A missed target
// is a row of the table, not a failure. docs/performance.md gives the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"
)

type group struct {
	name    string
	measure func(*rig) ([]figure, error)
}

func groups() []group {
	return []group{
		{"start", measureStart},
		{"bwrap", measureBwrap},
		{"files", measureFiles},
		{"synced", measureSynced},
		{"large", measureLargeFile},
		{"scale", measureScale},
		{"console", measureConsole},
		{"verdict", measureVerdict},
		{"execs", measureExecs},
		{"go", measureGo},
		{"search", measureSearch},
		{"approve", measureApprove},
		{"commit", measureCommit},
		{"history", measureHistory},
		{"network", measureNetwork},
		{"agents", measureAgents},
		{"supervisor", measureSupervisor},
	}
}

func main() {
	var o options
	flag.StringVar(&o.program, "agentgate", "./agentgate", "the `binary` to measure")
	flag.BoolVar(&o.quick, "quick", false, "take a fifth of the samples, for a rough look")
	names := flag.String("groups", "", "measure only these, with commas between: "+namesOf(groups()))
	flag.Parse()

	picked, err := pick(groups(), *names)
	if err == nil && flag.NArg() > 0 {
		err = fmt.Errorf("unexpected argument %q; name groups with -groups", flag.Arg(0))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(2)
	}
	if err := run(o, picked); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// run prints what could be measured, even if a group fails.
func run(o options, picked []group) error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	machine, err := describeMachine(ctx)
	if err != nil {
		return err
	}
	var figures []figure
	var failures []error
	for _, g := range picked {
		fmt.Fprintf(os.Stderr, "measuring %s… ", g.name)
		begin := time.Now()
		measured, err := g.run(ctx, o)
		fmt.Fprintln(os.Stderr, time.Since(begin).Round(time.Second))
		if ctx.Err() != nil {
			return errors.New("interrupted")
		} else if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", g.name, err))
		} else {
			figures = append(figures, measured...)
		}
	}
	if len(figures) > 0 {
		fmt.Printf("%s\n%s\n", table(figures), machine)
	}
	return errors.Join(failures...)
}

func (g group) run(ctx context.Context, o options) ([]figure, error) {
	r, err := newRig(ctx, o)
	if err != nil {
		return nil, err
	}
	figures, err := g.measure(r)
	return figures, errors.Join(err, r.close())
}

func pick(all []group, names string) (picked []group, err error) {
	if names == "" {
		return all, nil
	}
	for name := range strings.SplitSeq(names, ",") {
		i := slices.IndexFunc(all, func(g group) bool { return g.name == strings.TrimSpace(name) })
		if i < 0 {
			return nil, fmt.Errorf("there is no group %q; the groups are %s", name, namesOf(all))
		}
		picked = append(picked, all[i])
	}
	return picked, nil
}

func namesOf(all []group) string {
	var names []string
	for _, g := range all {
		names = append(names, g.name)
	}
	return strings.Join(names, ", ")
}
