package policy_test

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"agentgate/boundary/policy"
)

func find(t *testing.T, files map[string]string) (*policy.Policy, error) {
	t.Helper()
	s, err := policy.Find(project(t, files))
	if err != nil {
		return nil, err
	}
	return policy.Compile(s, policy.Options{})
}

func TestNoPolicy(t *testing.T) {
	for _, markdown := range []string{"", "# Use agentgate\n", "caf\xe9 and agentgate", "````md\n```agentgate\nx: 1\n```\n````\n", "```agentgate``` is a tool\n"} {
		s := must(policy.Find(project(t, map[string]string{"AGENTS.md": markdown})))
		equal(t, s.IsZero() && s.Canonical() == nil, true)
	}
	equal(t, must(policy.Ceiling(t.TempDir()+"/none")).IsZero(), true)
	equal(t, must(policy.Find(project(t, map[string]string{"agentgate.yaml": ""}))).IsZero(), false)
}

func TestEveryWayOfSavingIsOnePolicy(t *testing.T) {
	const text = "files:\n  never: [a]\n"
	windows := strings.ReplaceAll(text, "\n", "\r\n")
	for _, files := range []map[string]string{
		{"agentgate.yaml": "\ufeff" + windows, "AGENTS.md": "# Notes"},
		{"agentgate.yaml": "\xff\xfe" + strings.Join(strings.Split(windows, ""), "\x00") + "\x00"},
		{"agentgate.yml": strings.TrimSpace(text)},
		{"AGENTS.md": "# Notes\r\n```sh\r\nmake\r\n```\r\n```agentgate\r\n" + windows + "```"},
		{"AGENTS.md": "- item\n  ~~~yaml agentgate\n  files:\n    never: [a]\n  ~~~\n"},
	} {
		equal(t, string(must(policy.Find(project(t, files))).Canonical()), text)
	}
}

func TestABlockHasTheLinesOfItsFile(t *testing.T) {
	p := must(find(t, map[string]string{"AGENTS.md": "# A\n\n```agentgate\nfiles:\n  never: [a]\n```\n"}))
	equal(t, must(policy.Thaw(p.Freeze())).Read("a").Rule, "files.never: a (AGENTS.md:5)")
	_, err := find(t, map[string]string{"AGENTS.md": "# A\n\n  ```agentgate\n  files:\n    nevr: [a]\n  ```\n"})
	refused(t, err, "AGENTS.md:5:5:")
}

func TestUnusableSources(t *testing.T) {
	const block = "```agentgate\n```\n"
	for want, files := range map[string]map[string]string{
		"AGENTS.md:2:1: this policy competes with the one in": {"agentgate.yaml": "", "AGENTS.md": "\n" + block},
		"agentgate.yml:1:1: this policy competes":             {"agentgate.yaml": "", "agentgate.yml": ""},
		"AGENTS.md:3:1: this policy competes with the block":  {"AGENTS.md": block + block},
		"AGENTS.md:1:1: the policy's block is not closed":     {"AGENTS.md": "```agentgate\nversion: 1\n"},
		"AGENTS.md:3:1: this policy is inside another block":  {"AGENTS.md": "```sh\nmake\n" + block},
		"AGENTS.md:3:4: the byte 0xe9":                        {"AGENTS.md": block + "caf\xe9"},
		"agentgate.yaml:2:6: the byte 0xe9":                   {"agentgate.yaml": "\n# caf\xe9"},
		"limit of 256KiB":                                     {"agentgate.yaml": strings.Repeat("#", 1<<20)},
		"not a regular file":                                  {"agentgate.yaml/a": ""},
		`agentgate.yaml:1:8: there is no file "a.rego"`:       {"agentgate.yaml": "rego: [a.rego]"},
		"not a seccomp profile":                               {"agentgate.yaml": "sandbox: {seccomp: a.json}", "a.json": "{}"},
	} {
		_, err := find(t, files)
		refused(t, err, want)
	}
	_, err := policy.Open("strikt")
	refused(t, err, "no such policy", `did you mean "strict"`)
	_, err = policy.Ceiling(project(t, map[string]string{"boundary.yml": ""}))
	refused(t, err, "boundary.yaml")
}

func TestLinksAndSpecialFiles(t *testing.T) {
	outside := project(t, map[string]string{"private": "token: hunter2", "notes.md": "# Notes", "block.md": "```agentgate\n```\n"})
	link := func(name, target string) (policy.Source, error) {
		root := project(t, map[string]string{"conf/p.yaml": "version: 1\n"})
		equal(t, os.Symlink(strings.Replace(target, "ROOT", root, 1), root+"/"+name), nil)
		return policy.Find(root)
	}
	equal(t, string(must(link("agentgate.yaml", "conf/p.yaml")).Text), "version: 1\n")
	equal(t, string(must(link("agentgate.yaml", "ROOT/conf/p.yaml")).Text), "version: 1\n")
	equal(t, must(link("AGENTS.md", outside+"/notes.md")).IsZero(), true)
	for _, c := range [][3]string{
		{"agentgate.yaml", outside + "/private", "out of the project"},
		{"AGENTS.md", outside + "/block.md", "out of the project"},
		{"agentgate.yaml", "gone", "cannot be read"},
		{"agentgate.yaml", "agentgate.yaml", "cannot be read"},
	} {
		_, err := link(c[0], c[1])
		refused(t, err, c[2])
	}
	_, err := policy.Find(project(t, map[string]string{"a/agentgate.yaml": "rego: ../b.rego", "b.rego": ""}) + "/a")
	refused(t, err, "out of the project")

	root := t.TempDir()
	equal(t, syscall.Mkfifo(root+"/AGENTS.md", 0o600), nil)
	equal(t, must(policy.Find(root)).IsZero(), true)
	equal(t, syscall.Mkfifo(root+"/agentgate.yaml", 0o600), nil)
	_, err = policy.Find(root)
	refused(t, err, "not a regular file")
	_, err = policy.Open(root + "/agentgate.yaml")
	refused(t, err, "not a regular file")
}

func TestTrustAndFreezeCoverNamedFiles(t *testing.T) {
	const profile = `{"defaultAction": "SCMP_ACT_ERRNO"}`
	root := project(t, map[string]string{"agentgate.yaml": "rego: a.rego\nsandbox: {seccomp: s.json}\n", "a.rego": "package agentgate\r\ndeny := true\r\n", "s.json": profile})
	s := must(policy.Find(root))
	equal(t, string(s.Canonical()), string(s.Text)+"--- file \"a.rego\"\n  package agentgate\n  deny := true\n--- file \"s.json\"\n  "+profile+"\n")
	equal(t, os.RemoveAll(root), nil)
	p := must(policy.Thaw(must(policy.Compile(s, policy.Options{})).Freeze()))
	expect(t, p, "deny exec ls")
	equal(t, p.Profiles().Seccomp, profile)
	_, err := policy.Compile(source(string(s.Canonical())), policy.Options{})
	refused(t, err, "YAML") // so no policy can pass for another with its files
}

func TestSkills(t *testing.T) {
	root := project(t, map[string]string{"s/SKILL.md": "# S", "s/bin/run": "a"})
	folder := root + "/s"
	digest := must(policy.DigestSkill(folder))
	s := policy.Source{Name: root + "/agentgate.yaml", Text: []byte("skills: {s: {from: s, digest: '" + digest + "'}}")}
	skills := must(policy.Compile(s, policy.Options{})).Skills()
	equal(t, skills, []policy.Skill{{Name: "s", From: folder, Digest: digest}})
	equal(t, skills[0].Check(folder), nil)
	equal(t, must(policy.Compile(s, under("skills: {}"))).Skills(), nil)
	equal(t, must(policy.Compile(s, under(string(s.Text)))).Skills(), skills)

	seen := map[string]bool{digest: true}
	for _, change := range []func() error{
		func() error { return os.WriteFile(folder+"/bin/run", []byte("b"), 0o600) },
		func() error { return os.Chmod(folder+"/bin/run", 0o700) },
		func() error { return os.Rename(folder+"/bin/run", folder+"/run") },
	} {
		equal(t, change(), nil)
		now := must(policy.DigestSkill(folder))
		equal(t, seen[now], false)
		seen[now] = true
		refused(t, skills[0].Check(folder), "not as the policy pins it", now)
	}
	equal(t, os.Symlink("run", folder+"/link"), nil)
	refused(t, skills[0].Check(folder), "link")
	refused(t, skills[0].Check(root), "no SKILL.md")
	equal(t, syscall.Mkfifo(root+"/fifo", 0o600), nil)
	refused(t, skills[0].Check(root+"/fifo"), "not a usable skill")
}
