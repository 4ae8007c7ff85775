package soak

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

// An excess is input that is past one limit.
type excess struct {
	name string
	// files are by their paths from the project. One that is [vast] has 64 GiB.
	files map[string]string
	// Either args are agentgate's, or script is a task's, under policy.
	args, script, policy string
	// then are the arguments of a later command, if that is what tells of the limit.
	then string
	code int
	// says must match the output. It names the limit, and how to raise it or that it is fixed.
	says string
}

const vast = "vast"

func one(name, text string) map[string]string { return map[string]string{name: text} }

func excessesOfTheOperator() []excess {
	aliases := "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for n := 1; n < 12; n++ {
		aliases += fmt.Sprintf("a%d: &a%[1]d [%s]\n", n, strings.Repeat(fmt.Sprintf("*a%d, ", n-1), 10))
	}
	named, skill := one("agentgate.yaml", "rego:\n"), one("skill/SKILL.md", "")
	for n := range 33 {
		named[fmt.Sprint(n, ".rego")] = "package agentgate"
		named["agentgate.yaml"] += fmt.Sprintf("- %d.rego\n", n)
	}
	for n := range 10_000 {
		skill[fmt.Sprint("skill/", n)] = ""
	}
	return []excess{
		{name: "policy", files: one("agentgate.yaml", vast), args: "policy check", code: 2, says: `256KiB.*fixed`},
		{name: "ceiling", files: one("../state/boundary.yaml", vast), args: "run -- true", code: 2, says: `256KiB.*fixed`},
		{name: "markdown", files: one("AGENTS.md", vast), args: "policy check", code: 2, says: `4MiB.*fixed`},
		{name: "nesting", files: one("agentgate.yaml", strings.Repeat("[", 200_000)), args: "policy check", code: 2, says: `16 deep.*fixed`},
		{name: "values", files: one("agentgate.yaml", "["+strings.Repeat("a,", 120_000)+"]"), args: "policy check", code: 2, says: `20000 values.*fixed`},
		{name: "aliases", files: one("agentgate.yaml", aliases), args: "policy check", code: 2, says: `20000 values.*fixed`},
		{name: "named-files", files: named, args: "policy check", code: 2, says: `32 files.*fixed`},
		{name: "named-file", files: map[string]string{"agentgate.yaml": "rego: [a.rego]", "a.rego": vast}, args: "policy check", code: 2, says: `256KiB.*fixed`},
		{name: "profile", files: one("../state/agents/own.yaml", vast), args: "run --agent own -- true", code: 2, says: `256KiB.*fixed`},
		{name: "skill-bytes", files: one("skill/SKILL.md", vast), args: "policy digest skill", code: 2, says: `fixed limit of 256MiB`},
		{name: "skill-files", files: skill, args: "policy digest skill", code: 2, says: `fixed limit of 10000 files`},
		{name: "devcontainer", files: one(".devcontainer.json", vast), args: "run -- true", code: 2, says: `fixed limit of 256 KiB`},
		{name: "forwarding", files: one("../state/forwarding.yaml", vast), args: "run -- true", code: 2, says: `fixed limit of 64 KiB`},
		{name: "export", files: one("../export", vast), args: "verify --journal ../export", code: 4, says: `journal`},
		{name: "snapshot", files: one("big", vast), args: "run -- true", code: 2, says: `20 ?GiB.*raise limits.snapshot`},
	}
}

func excessesOfATask() []excess {
	const (
		proxy   = `python3 -c 'import os, socket, sys; s = socket.create_connection(("127.0.0.1", int(os.environ["http_proxy"].split(":")[2]))); s.sendall(sys.stdin.buffer.read()); print(s.recv(9999))'`
		message = `python3 -c 'import socket, sys; s = socket.socket(socket.AF_UNIX); s.connect("\0agentgate"); s.sendall(b"\1\0\0\0\11\"request\"\1\177\0\0\0"); print(s.recv(9999))'`
		links   = `python3 -c 'import os, sys
for n in range(int(sys.argv[1])):
    if n % 1000 == 0: os.mkdir(f"d{n}"); first = f"d{n}/a"; open(first, "w").close()
    else: os.link(first, f"{first}{n}")' `
		family = "tasks: {default: allow}\nmessages: {default: allow}\n"
		web    = "network: {default: deny}\n"
	)
	return []excess{
		{name: "ignored_folder", files: map[string]string{".gitignore": "big", "big/file": vast}, script: "! test -e big", says: `2 ?GiB \(limits.ignored_folder\)`},
		{name: "proposal_files", script: links + "100001", code: 1, says: `allows 100000 .*raise limits.proposal_files`},
		{name: "proposal_bytes", script: "truncate -s 1T a", code: 1, says: `8589934592 bytes.*raise limits.proposal_bytes`},
		{name: "diff", script: "seq 20000000 >a", then: "show p1", says: `too large to show as text.*limits.diff`},
		{name: "output", policy: "limits: {output: 8MiB}", script: "yes | head -c 100M", then: "replay t1 --plain", says: `limits.output`},
		{name: "message", script: message, says: `fixed limit of 4194304`},
		{name: "reason", script: `agentgate request --reason "$(printf %070000d 0)" -- true`, code: 125, says: `may have 65536 bytes.*shorten`},
		{name: "pending", script: floodOfRequests, says: `1000 requests open.*limits.pending`},
		{name: "requests_per_minute", policy: "commands: {default: deny}", script: `for n in $(seq 400); do agentgate request -- true "$(printf %0100000d 0)" 2>/tmp/said; [ $? = 126 ] || break; done; cat /tmp/said`, says: `1200 requests in a minute.*limits.requests_per_minute`},
		{name: "tool_message", script: "head -c 100M /dev/zero | agentgate mcp", says: `33554432 bytes.*limits.tool_message`},
		{name: "tool-clients", script: "for n in $(seq 33); do sleep 600 | agentgate mcp 2>>/tmp/said & done; until grep . /tmp/said; do sleep 0.1; done", says: `32 clients`},
		{name: "hook", script: `(printf '{"a": "'; yes a | tr -d '\n') | agentgate hook tool`, code: 1, says: `at most 32 MiB`},
		{name: "send", policy: family, script: "yes | agentgate send parent -", code: 2, says: `524288 bytes.*in parts`},
		{name: "depth", policy: family, script: strings.Repeat("agentgate run -- ", 4) + "true", code: 125, says: `3 deep.*limits.depth`},
		{name: "children", policy: family + "limits: {children: 1}", script: "agentgate run -d sleep 600; agentgate run true", code: 125, says: `limits.children `},
		{name: "children_total", policy: family + "limits: {children_total: 1}", script: "agentgate run true; agentgate run true", code: 125, says: `limits.children_total`},
		{name: "headers", policy: web, script: `printf 'GET http://a.invalid/ HTTP/1.1\r\nA: %0270000d' 0 | ` + proxy, says: `431 `},
		{name: "url", script: `printf 'GET http://a.invalid/%020000d HTTP/1.1\r\nHost: a.invalid\r\n\r\n' 0 | ` + proxy, says: `414 .*16384 bytes`},
		{name: "network_requests_per_minute", policy: web + "limits: {network_requests_per_minute: 2}", script: "for n in 1 2 3; do curl -s http://a.invalid/; done", says: `limits.network_requests_per_minute`},
		{name: "network_connections", policy: web, script: floodOfConnections, says: `1024 connections.*limits.network_connections`},
		{name: "setup", policy: "setup: {run: truncate -s 1T kept/a}", files: map[string]string{".gitignore": "kept", "kept/b": ""}, script: "true", code: 125, says: `4 ?GiB.*limits.cache`},
	}
}

// Each of these holds calls open until one is refused, and prints why.
const (
	floodOfRequests = `python3 -c '` + manyFiles + `
calls = selectors.DefaultSelector()
for n in range(1100):
    s = socket.socket(socket.AF_UNIX); s.connect("\0agentgate"); calls.register(s, selectors.EVENT_READ)
    s.sendall(b"\1\0\0\0\11\"request\"\1\0\0\0\24{\"command\":[\"true\"]}")
print(calls.select()[0][0].fileobj.recv(9999))'`
	floodOfConnections = `python3 -c '` + manyFiles + `
calls = []
while len(calls) < 1024 or os.system("curl -s http://a.invalid/ | grep connections"):
    calls.append(socket.create_connection(("127.0.0.1", int(os.environ["http_proxy"].split(":")[2]))))
    calls[-1].sendall(b"GET http://a.invalid/ HTTP/1.1\r\n")'`
	manyFiles = `import os, resource, selectors, socket
resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)`
)

// TestLimits passes each limit on input, as it is when unset where that is cheap.
func TestLimits(t *testing.T) {
	for _, e := range append(excessesOfTheOperator(), excessesOfATask()...) {
		t.Run(e.name, func(t *testing.T) {
			r := newCappedRig(t, 384, 30)
			supervisor := r.supervisor()
			for name, text := range e.files {
				if text != vast {
					r.put(name, text)
					continue
				}
				r.put(name, "")
				r.check(os.Truncate(filepath.Join(r.project, name), 64<<30))
				defer os.Remove(filepath.Join(r.project, name)) //nolint:errcheck // the rig's end would say
			}
			args := strings.Fields(e.args)
			if e.script != "" {
				r.put("../policy.yaml", e.policy+"\n")
				git := exec.Command("git", "init", "-q", r.project)
				git.Env = r.env
				r.check(git.Run())
				args = []string{"run", "--policy", "../policy.yaml", "--", "sh", "-c", e.script}
			}
			began := time.Now()
			said, code := r.lastWords(args...)
			took := time.Since(began).Round(time.Millisecond)
			if e.then != "" {
				said, _ = r.lastWords(strings.Fields(e.then)...)
			}
			if code != e.code || !regexp.MustCompile("(?s)"+e.says).MatchString(said) {
				t.Errorf("it exits %d, want %d, and must say %s:\n%s", code, e.code, e.says, said)
			}
			t.Logf("%v, and the supervisor's peak is %d MiB", took, r.peak(supervisor))
		})
	}
}

// lastWords runs agentgate, and returns the end of all that it printed.
func (r cappedRig) lastWords(args ...string) (said string, code int) {
	ctx, cancel := context.WithTimeout(r.Context(), 2*patience)
	defer cancel()
	cmd, end := r.command(ctx, args...), &outputEnd{}
	cmd.Stdout, cmd.Stderr = end, end
	_ = cmd.Run() // the code tells
	return string(*end), cmd.ProcessState.ExitCode()
}

type outputEnd []byte

func (e *outputEnd) Write(p []byte) (int, error) {
	*e = append(*e, p...)
	*e = (*e)[max(0, len(*e)-4096):]
	return len(p), nil
}
