package soak

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"agentgate/store"
)

// floodPolicy keeps a flood from the rest of the machine. The limits on requests
// and connections stay as they are when unset.
const floodPolicy = `
exec: {deny: ["sudo *"]}
network: {default: deny}
limits: {cpus: 0.5, memory: 512MiB, processes: 200, disk: 256MiB, output: 16MiB}`

// floodPrelude is Python that reaches the supervisor as agentgate does in a sandbox.
const floodPrelude = `
import itertools, json, os, random, resource, socket, struct, sys, time
resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
def begun(): os.write(1, b"begun\n")
def frame(value):
    body = json.dumps(value, separators=(",", ":")).encode()
    return struct.pack(">BI", 1, len(body)) + body
def call(data, address="\0agentgate"):
    s = socket.socket(socket.AF_UNIX if isinstance(address, str) else socket.AF_INET)
    s.settimeout(5)
    try: s.connect(address); s.sendall(data)
    except OSError: pass
    return s
def flood(make, first, kept):
    calls = []
    for n in itertools.count():
        if n == first: begun()
        calls.append(make())
        if len(calls) > kept: calls.pop(0).close()
def files(count):
    for n in range(count):
        if n % 1000 == 0: os.mkdir(f"d{n // 1000}")
        open(f"d{n // 1000}/{n}", "w").close()
`

// floods each say when they are well under way, and then go on without end.
var floods = []struct {
	name, python string
	// unread is set if the client's output is not read.
	unread bool
}{
	{name: "output", python: `begun(); os.execvp("yes", ["yes"])`},
	{name: "unread-output", python: `begun(); os.execvp("yes", ["yes"])`, unread: true},
	{name: "two-streams", python: "begun()\nwhile True: os.write(1, b'a'); os.write(2, b'b')"},
	{name: "requests", python: `flood(lambda: call(frame("request") + frame({"command": ["true"]})), 1500, 2000)`},
	{name: "large-requests", python: `data = frame("request") + frame({"command": ["true", "a" * 3000000]}); flood(lambda: call(data), 50, 500)`},
	{name: "requests-with-files", python: `files(5000); flood(lambda: call(frame("request") + frame({"command": ["true"]})), 500, 500)`},
	{name: "proposals", python: `files(100); flood(lambda: call(frame("propose") + frame({"reason": str(random.random())})), 200, 200)`},
	{name: "execs", python: `data = frame("exec") + frame({"program": "/bin/sh", "command": ["sh", "-c", "a b | c;" * 450]}); flood(lambda: call(data), 3000, 3000)`},
	{name: "many-words", python: `data = frame("exec") + frame({"program": "/bin/ls", "command": ["a"] * 500000}); flood(lambda: call(data), 20, 100)`},
	{name: "hooks", python: `data = frame("hook") + frame({"event": "tool", "subject": "a" * 3000}); flood(lambda: call(data), 3000, 3000)`},
	{name: "connections", python: `
proxy = ("127.0.0.1", int(os.environ["http_proxy"].split(":")[2]))
head = b"".join(b"%x:\r\n" % n for n in range(30000))
flood(lambda: call(b"GET http://a.invalid/ HTTP/1.1\r\n" + head, proxy), 1200, 1200)`},
	{name: "half-messages", python: `data = (frame("request") + frame("a" * 4000000))[:-1]; flood(lambda: call(data), 300, 3000)`},
	{name: "garbage", python: `data = os.urandom(1 << 21); flood(lambda: call(random.choice([b"", frame("mcp") + frame({}), frame("connect") + frame(0)]) + data[random.randrange(1 << 20):]), 1000, 100)`},
	{name: "files", python: "files(5000); begun()\nfor n in itertools.count(): open(f'd{n % 5}/x{n % 30000}', 'w').close()"},
	{name: "processes", python: "import subprocess\nfor n in itertools.count():\n    if n == 250: begun()\n    try: subprocess.Popen(['sh', '-c', 'while :; do sleep 1 & done'], stderr=subprocess.DEVNULL)\n    except OSError: time.sleep(0.01)"},
}

// TestFloods has a neighbour go through a task's whole life beside each flood.
func TestFloods(t *testing.T) {
	const mostMemory, mostJournal = 512, 200 << 20
	for _, flood := range floods {
		t.Run(flood.name, func(t *testing.T) {
			r := newCappedRig(t, 1024, 600)
			r.put("../flood.yaml", floodPolicy)
			supervisor := r.supervisor()
			alone := r.neighbour("alone")

			client := r.command(t.Context(), "run", "--name", "flood", "--policy", "../flood.yaml", "--", "python3", "-c", floodPrelude+flood.python)
			out, err := client.StdoutPipe()
			r.check(err)
			r.check(client.Start())
			t.Cleanup(func() { _ = client.Wait() }) // the test's end kills it
			giveUp := time.AfterFunc(2*patience, func() { out.Close() })
			if _, err := bufio.NewReader(out).ReadString('\n'); !giveUp.Stop() || err != nil {
				t.Fatalf("the flood did not begin: %v, with %d MiB in the supervisor\n%s", err, r.peak(supervisor), r.run("replay", "flood", "--plain"))
			}
			if !flood.unread {
				go func() { _, _ = io.Copy(io.Discard, out) }()
			}

			var slowest time.Duration
			for round := range r.rounds(3) {
				slowest = max(slowest, r.neighbour("beside"+strconv.Itoa(round)))
			}
			if task := ask[store.Task](r.rig, "show", "flood"); !task.State.Live() {
				t.Errorf("the flood did not last: it is %s, as %s", task.State, task.Cause)
			}
			r.run("stop", "flood")
			r.run("verify")
			peak, journal := r.peak(supervisor), ask[struct {
				Size int64 `json:"journal_size"`
			}](r.rig, "daemon", "status").Size
			if peak > mostMemory || journal > mostJournal {
				t.Error("the flood took too much")
			}
			t.Logf("the supervisor's peak is %d MiB, and the journal has %d MiB; a neighbour took %v alone, and at most %v beside it", peak, journal>>20, alone, slowest)
			r.run("rm", "flood")
		})
	}
}

// neighbour starts a task, approves its command and its change, and sees both take effect.
func (r cappedRig) neighbour(name string) time.Duration {
	began := time.Now()
	id := strings.TrimSpace(string(r.run("run", "-d", "--", "sh", "-c", `agentgate request -- echo "$0" >"$0"`, name)))
	for range 2 {
		var task store.Task
		r.await("a neighbour's proposal", func() bool {
			task = ask[store.Task](r.rig, "show", id)
			return len(task.Pending) > 0
		})
		r.run("approve", task.Pending[0].String())
	}
	r.run("wait", id)
	if text, err := os.ReadFile(filepath.Join(r.project, name)); string(text) != fmt.Sprintln(name) {
		r.Errorf("%s left %q: %v", id, text, err)
	}
	return time.Since(began).Round(time.Millisecond)
}
