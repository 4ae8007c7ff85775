package policy_test

import (
	"errors"
	"flag"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"agentgate/boundary/policy"
	"agentgate/policies"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "5") // the command line, parsed later, can still change it
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

func source(text string) policy.Source {
	return policy.Source{Name: "/p/agentgate.yaml", Text: []byte(text)}
}

func under(ceiling string) policy.Options {
	return policy.Options{Ceiling: policy.Source{Name: "/s/boundary.yaml", Text: []byte(ceiling)}, Home: "/home/me"}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func compile(text string) *policy.Policy { return must(policy.Compile(source(text), policy.Options{})) }

// project returns a new folder that holds files.
func project(t *testing.T, files map[string]string) string {
	t.Helper()
	root := t.TempDir()
	for name, text := range files {
		file := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

// refused checks that err is a policy's, with a hint, and holds each of wants.
func refused(t *testing.T, err error, wants ...string) {
	t.Helper()
	e, ok := errors.AsType[*policy.Error](err)
	if !ok || e.Hint == "" {
		t.Errorf("got %#v, want an error with a hint and %q", err, wants)
		return
	}
	for _, want := range wants {
		if got := e.Error() + "\n" + e.Hint; !strings.Contains(got, want) {
			t.Errorf("got %q, want %q in it", got, want)
		}
	}
}

// expect checks lines of the form "deny exec rm x".
func expect(t *testing.T, p *policy.Policy, lines ...string) {
	t.Helper()
	for _, line := range lines {
		words := strings.SplitN(line, " ", 3)
		if r := must(p.Explain(words[1], words[2])); string(r.Verdict) != words[0] || r.Rule == "" {
			t.Errorf("want %s; got %s by %q", line, r.Verdict, r.Rule)
		}
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %#v\nwant %#v", got, want)
	}
}

func TestPresetsAreValidAndClean(t *testing.T) {
	for _, name := range policies.Presets() {
		for _, warning := range must(policy.Compile(must(policy.Open(name)), policy.Options{})).Lint() {
			t.Error(warning)
		}
	}
}

func TestDefault(t *testing.T) {
	p := must(policy.Compile(policy.Source{}, policy.Options{}))
	for name := range strings.FieldsSeq(`.env a/b/.env.local .env.production .env/production testdata/.env id_rsa deploy/id_ed25519
		server.key tls/privkey.pem aws.pem cert-key.pem a.p12 .ssh/config home/.aws/credentials .netrc`) {
		expect(t, p, "deny read "+name, "deny write "+name)
	}
	for name := range strings.FieldsSeq(`main.go .env.example a/.env.local.sample .env.template env.go .envrc .environment/a.ts key.go id_rsa.pub
		cert.pem fullchain.pem public.pem a/testdata/key.pem node_modules/x/a.key .venv/lib/site-packages/certifi/cacert.pem .env/bin/python`) {
		expect(t, p, "allow read "+name, "ask write "+name)
	}
	expect(t, p, "allow exec $CC x > y", "ask command ls", "deny write .git/config", "deny write a/.GIT/x", "deny read ../x", "deny read /etc/passwd", "ask network example.com")
	if p.GatesExec() || p.StopOnDeny() || p.Expire() != 0 || p.Limits().Time != 0 || p.Limits().ProposalBytes < 2<<30 {
		t.Errorf("the default is too tight: %q, %+v", p.Summary(), p.Limits())
	}
}

func TestFiles(t *testing.T) {
	p := compile(`files: {read: [src/**, "docs/*.md", secrets], write: [src/gen], never: [secrets/**, "!.env"]}`)
	expect(t, p, "allow read src/a/b", "allow read docs/a.md", "deny read docs/a/b.md", "deny read secrets/a", "deny read src/.env",
		"ask write src/gen/a", "deny write src/a", "deny write src/gen/../a", "deny read secrets/", "allow read src/")
	equal(t, p.Read("secrets/a").Rule, "files.never: secrets/** (agentgate.yaml:1)")
	p = compile(`files: {read: [src/**, "docs/*.md"], never: [src/secrets/**]}`)
	for folder, want := range map[string]bool{"": true, ".": true, "src/a": true, "docs": true, "docs/a": false, "lib": false, "src/secrets": false, "src/.ssh": false} {
		if p.Enter(folder) != want {
			t.Errorf("Enter(%q) is not %v", folder, want)
		}
	}
}

func TestExtends(t *testing.T) {
	p := compile("extends: strict\nfiles: {write: [src], never: []}\nexec: {allow: [go *]}")
	expect(t, p, "ask write src/a", "deny read .env", "allow exec go test", "deny exec ls", "deny command ls")
	equal(t, p.StopOnDeny(), true)
	expect(t, compile("extends: careful\ncommands: {deny: [], ask: [sudo *]}"), "deny command sudo ls")
	expect(t, compile("extends: none"), "allow read .env", "ask command ls", "allow exec ls")
}

func TestCeilingBoundsEverything(t *testing.T) {
	p := must(policy.Compile(source(`
mounts: [~/sdk/go, /opt, /etc, /home/me/sdkx]
env: {CI: 1, V: 1.10, MODE: prod, OTHER: x}
limits: {cpus: 8, memory: 1GiB, snapshot: 50GiB, diff: 1GiB}
expire: 1h
on_deny: continue
anomalies: {loop: pause, denials: alert}
sandbox: {apparmor: mine, selinux: "u:r:t:s0:c1,c2"}`), under(`
files: {write: [src]}
commands: {default: deny}
mounts: [/home/me/sdk, /opt/tools]
env: {CI: "1", V: "*", MODE: dev, EXTRA: y}
limits: {cpus: 2, memory: 4GiB, time: 2h, snapshot: 30GiB, pending: 99999}
expire: 10m
on_deny: stop
anomalies: {loop: tighten, denials: stop}
sandbox: {apparmor: site}`)))
	expect(t, p, "deny write a", "ask write src/a", "deny command ls", "deny command env", "deny command sh -c ''")
	equal(t, p.Mounts(), []string{"/home/me/sdk/go", "/opt/tools"})
	equal(t, p.Env(), []string{"CI=1", "V=1.10"})
	want := compile("").Limits()
	want.CPUs, want.Memory, want.Time, want.Snapshot, want.Diff = 2, 1<<30, 2*time.Hour, 30<<30, 1<<30
	equal(t, p.Limits(), want)
	equal(t, p.Expire(), 10*time.Minute)
	equal(t, p.StopOnDeny(), true)
	equal(t, []policy.Response{p.On(policy.Loop), p.On(policy.Denials), p.On(policy.NearLimit)}, []policy.Response{policy.Pause, policy.Stop, policy.Alert})
	equal(t, p.Profiles(), policy.Profiles{AppArmor: "site", SELinux: []string{"user:u", "role:r", "type:t", "level:s0:c1,c2"}})
}

func TestLinkCannotLeadAMountPastTheCeiling(t *testing.T) {
	root := project(t, map[string]string{"sdk/go/a": "", "private/a": ""})
	equal(t, os.Symlink("../private", root+"/sdk/link"), nil)
	ceiling := under("mounts: [" + root + "/sdk]")
	equal(t, must(policy.Compile(source("mounts: ["+root+"/sdk/go]"), ceiling)).CheckMounts(), nil)
	refused(t, must(policy.Compile(source("mounts: ["+root+"/sdk/link]"), ceiling)).CheckMounts(), "leads to", "private")
}

func TestRolesAndPhasesOnlyNarrow(t *testing.T) {
	p := must(policy.Compile(source(`
files: {write: [src, docs]}
roles:
  writer: {files: {write: [docs, extra]}}
  reader: {files: {write: ["**"]}, limits: {time: 5m}}`), under("phases: {freeze: {exec: {deny: [go *]}}}")))
	writer := must(p.Tighten("writer", ""))
	expect(t, writer, "ask write docs/a", "deny write src/a", "deny write extra/a")
	reader := must(writer.Tighten("reader", "freeze"))
	expect(t, reader, "deny write docs/a", "deny command ls", "deny exec go test", "allow read src/a")
	equal(t, reader.Limits().Time, 5*time.Minute)
	expect(t, must(reader.Tighten("developer", "development")), "deny write docs/a")
	expect(t, writer, "ask write docs/a", "allow exec go test")
	expect(t, must(p.Tighten("developer", "")), "ask write src/a", "deny command npm publish")
	expect(t, must(p.Tighten("deployer", "production")), "deny write src/a", "ask command npm publish", "deny command git push -f")
	_, err := p.Tighten("writter", "")
	refused(t, err, `no role "writter"`, `did you mean "writer"`)
}

func TestSummary(t *testing.T) {
	p := must(policy.Compile(source(`
extends: none
files: {write: [src], never: [a, "!a/b"]}
exec: {default: ask, allow: [go *, ls *], deny: [rm *]}
commands: {ask: [make]}`), under("exec: {default: ask, allow: [go *], deny: [sudo *]}\ncommands: {default: deny}")))
	equal(t, p.Summary(), []string{
		"read: the whole project", "propose: src", "never, with exceptions: a",
		"exec: ask by default", "exec, allow: go *, ls *", "exec, allow only within: go *", "exec, deny: rm *, sudo *",
		"host commands: deny by default", "network: ask by default",
	})
}

func TestFreeze(t *testing.T) {
	p := must(must(policy.Compile(source("mounts: [~/a]\nchecks: {t: make}"), under("exec: {deny: [rm *]}"))).Tighten("reader", "production"))
	q := must(policy.Thaw(p.Freeze()))
	equal(t, q.Summary(), p.Summary())
	equal(t, q.Checks(), p.Checks())
	equal(t, string(q.Freeze()), string(p.Freeze()))
	// The presets are those of the binary that froze it.
	expect(t, must(policy.Thaw([]byte(strings.ReplaceAll(string(p.Freeze()), ".netrc", ".older")))), "deny read .older")
	for _, data := range []string{"", "{}", "null", string(p.Freeze()[:50])} {
		_, err := policy.Thaw([]byte(data))
		refused(t, err, "damaged")
	}
}

func TestValues(t *testing.T) {
	p := compile(`
limits: {cpus: 0.5, memory: 1.5 GiB, disk: 2GB, disk_write: 10m/s, processes: 1_000, time: 1d}
files:
checks:
  test: go test ./...
  vet: [go, vet]
  lint: {run: "a | b", auto: true}
roles:
  a: &shared {env: {}}
  b: *shared`)
	l := p.Limits()
	equal(t, []int64{int64(l.CPUs * 10), l.Memory, l.Disk, l.DiskWrite, l.Processes, int64(l.Time.Hours())}, []int64{5, 3 << 29, 2e9, 10 << 20, 1000, 24})
	equal(t, p.Checks(), []policy.Check{
		{Name: "test", Command: []string{"sh", "-c", "go test ./..."}},
		{Name: "vet", Command: []string{"go", "vet"}},
		{Name: "lint", Command: []string{"sh", "-c", "a | b"}, Auto: true},
	})
	if want := "limits: cpus 0.5, memory 1536MiB, processes 1000, disk 2GB, disk_write 10MiB/s, time 24h0m0s"; !slices.Contains(p.Summary(), want) {
		t.Errorf("%q lacks %q", p.Summary(), want)
	}
	for _, text := range []string{"", "# nothing\n", "---\n", "---\nversion: 1\n...\n", "%YAML 1.2\n---\nversion: 1", "# a\n---\nversion: 1\n---\n", `{"version": "1"}`} {
		expect(t, compile(text), "deny read .env")
	}
}
