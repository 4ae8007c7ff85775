//go:build linux

package guest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"agentgate/boundary/policy"
	"agentgate/runner/internal/execgate"
	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// A gate answers the task's execs. It lets through by itself only what a rule
// allows whose first use the supervisor has recorded, and asks about the rest.
type gate struct {
	// dial begins a call to the supervisor.
	dial func() (*wire.Conn, error)
	// output is the task's stream, for its standard error and its launches.
	output *wire.Conn
	log    launchLog

	mu sync.Mutex
	// rules is nil while every exec is allowed.
	rules    *policy.Policy
	recorded map[string]bool
	held     map[int]*hold
	// agent knows the task's agent, and is nil if it has none.
	agent *policy.Policy
}

// A hold is an exec that the supervisor was asked about. A process makes the same
// call again after a signal or a pause, and a shell does for each folder of PATH.
type hold struct {
	call     *execgate.Call
	byAgent  bool
	answered bool
	allowed  bool
	rule     store.Text
}

func (g *gate) setRules(r wire.Rules) (err error) {
	var rules, agent *policy.Policy
	if r.Frozen != nil {
		rules, err = policy.Thaw(r.Frozen)
	} else if r.Agent != "" {
		rules, err = policy.Compile(policy.Source{}, policy.Options{}) // only to know the agent by
	}
	if rules != nil && err == nil {
		rules = rules.For(policy.Task{Project: string(r.Project), ReadOnly: r.ReadOnly})
		rules, err = rules.WithAgent(policy.Needs{Agent: r.Agent, Program: r.Program, Helpers: r.Helpers, Runs: r.Runs})
	}
	if err != nil {
		return err
	}
	if r.Agent != "" {
		agent = rules
	}
	if r.Frozen == nil {
		rules = nil
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.rules, g.recorded, g.agent = rules, map[string]bool{}, agent
	return nil
}

// byAgent reports whether an exec is made by the agent's own process, or is its hook.
func (g *gate) byAgent(call *execgate.Call) bool {
	isHook := strings.HasPrefix(string(call.Program), wire.ProgramDir+"/") && slices.Contains(call.Args, string(wire.OpHook))
	return g.agent != nil && (isHook || g.agent.IsAgent(call.Caller()))
}

func (g *gate) handle(call *execgate.Call) {
	if missing, ok := errors.AsType[execgate.Missing](call.Err); ok {
		call.Refuse(syscall.Errno(missing))
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	own := strings.HasPrefix(string(call.Program), wire.ProgramDir+"/")
	switch {
	case call.Err != nil && g.rules != nil:
		g.explain(call, fmt.Appendf(nil, "agentgate: an exec that cannot be read is denied: %v\n", call.Err))
		call.Refuse(syscall.EPERM)
	case g.rules == nil:
		g.allow(call, "")
	case own:
		g.allow(call, "agentgate's own program")
	case g.repeat(call):
	default:
		rules, byAgent := g.rules, g.byAgent(call)
		if byAgent {
			rules = rules.ByAgent()
		}
		ruling := rules.Launch(string(call.Program), call.Args)
		settled := ruling.Verdict == policy.Allow && !g.rules.HasRego()
		key := rulesOf(ruling)
		if settled && g.recorded[key] {
			g.allow(call, store.Text(ruling.Rule))
			return
		}
		h, recorded := &hold{call: call, byAgent: byAgent}, g.recorded
		g.held[call.PID] = h
		go g.ask(h, call, func() { recorded[key] = recorded[key] || settled })
	}
}

func rulesOf(ruling policy.Ruling) (key string) {
	for _, part := range ruling.Parts {
		key += part.Rule + "\n"
	}
	return key
}

func (g *gate) allow(call *execgate.Call, rule store.Text) bool {
	// It is logged first, as the task may be over a moment after the answer.
	g.log.add(store.Launch{Time: time.Now(), Exec: call.Exec, Rule: rule, ByAgent: g.byAgent(call)})
	return call.Allow()
}

// repeat deals with a call that is the same as its process's last held one.
func (g *gate) repeat(call *execgate.Call) bool {
	h := g.held[call.PID]
	if h == nil || !slices.Equal(h.call.Args, call.Args) || (!h.answered || h.allowed) && h.call.Program != call.Program {
		return false
	}
	if h.call = call; h.answered {
		g.deliver(h)
	}
	return true
}

func (g *gate) deliver(h *hold) {
	if !h.allowed {
		h.call.Refuse(syscall.EPERM)
	} else if g.allow(h.call, h.rule) {
		g.forget(h)
	}
}

func (g *gate) forget(h *hold) {
	if g.held[h.call.PID] == h {
		delete(g.held, h.call.PID)
	}
}

// ask puts an exec to the supervisor, and answers it as told. Any failure is a no.
func (g *gate) ask(h *hold, call *execgate.Call, onAllow func()) {
	ctx, abandon := context.WithCancel(context.Background())
	go g.watch(h, abandon)
	g.log.flush()
	var said bytes.Buffer
	var exit wire.Exit
	conn, err := g.dial()
	if err == nil {
		defer conn.Close()
		conn.CloseWith(ctx)
		_ = conn.Begin(wire.OpExec, wire.Ask{Command: call.Args, Program: call.Program, Dir: call.Dir, Lineage: call.Lineage(), ByAgent: h.byAgent}) // a failure shows below
		exit, err = conn.Output(&said, &said, nil)
	}
	if err != nil && ctx.Err() == nil {
		printError(&said, err)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	h.answered, h.allowed, h.rule = true, err == nil && exit.Code == 0, exit.Rule
	if h.allowed {
		onAllow()
	}
	g.explain(h.call, said.Bytes())
	g.deliver(h)
}

// watch ends a hold when its process has gone, or has not been waiting for a
// while. One that takes signals is often between two tries of the same call.
func (g *gate) watch(h *hold, abandon func()) {
	const soonest, latest, patience = 50 * time.Millisecond, time.Second, 3 * time.Second
	defer abandon()
	var last *execgate.Call
	var missed time.Duration
	for pause, over := soonest, false; !over; pause = min(2*pause, latest) {
		time.Sleep(pause)
		g.mu.Lock()
		if missed += pause; h.call != last || h.call.Waiting() {
			missed, last = 0, h.call
		}
		if over = g.held[h.call.PID] != h || missed >= patience || missed > 0 && h.call.Gone(); over {
			g.forget(h)
		}
		g.mu.Unlock()
	}
}

// explain puts the supervisor's words where the task will see them.
func (g *gate) explain(call *execgate.Call, said []byte) {
	if len(said) == 0 {
		return
	}
	_ = tell(store.Text(bytes.TrimSuffix(bytes.TrimPrefix(said, []byte("agentgate: ")), []byte("\n")))) // the task may have broken the file
	if printed := call.Print(said); !printed && g.agent != nil {
		_ = appendLine(wire.UntoldFile, store.Text(bytes.TrimSpace(said))) // on its own stderr, no model would read it
	} else if !printed {
		_, _ = g.output.Writer(wire.Stderr).Write(said) // fails only once the supervisor is gone
	}
}
