package policy

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
)

// findings are what a project's top folder says about it.
type findings struct {
	kinds       []string
	checks      [][2]string
	never, deny []string
}

// Starter returns a commented policy that fits the project at root, and the
// kinds of project that it found there, such as "Go".
func Starter(root string) (text []byte, kinds []string) {
	f := survey(folder{root, true})
	text = append(text, `# What agents may do in this project. Every key is optional.
# Check it with "agentgate policy check", and accept it with "agentgate policy trust".
version: 1

# The default preset hides .env files and private keys. Others: careful, strict, none.
extends: default

files:
  # What a task may propose to change. Each change still takes your approval.
  write: ["**"]
  # What a task can neither see nor change. Patterns are as in .gitignore.
`...)
	text = appendList(text, "never", f.never)
	text = append(text, `
# Commands that a task asks you to run on this machine. No rule can allow one.
commands:
  default: ask
`...)
	text = appendList(text, "deny", append([]string{"sudo *", "git push --force *", "git push -f *"}, f.deny...))
	text = append(text, "\n# Run in a fresh sandbox on a proposed change, by \"agentgate check\" or from a review.\n"...)
	if len(f.checks) == 0 {
		text = append(text, "# checks:\n#   test: make test\n"...)
	} else {
		text = append(text, "checks:\n"...)
	}
	for _, check := range f.checks {
		text = fmt.Appendf(text, "  %s: %s\n", check[0], check[1])
	}
	return append(text, `
# Programs inside the sandbox are allowed unless you say otherwise.
# exec:
#   ask: ["terraform apply *"]

# A host that no rule names waits for you. Services are ports of your loopback.
# network:
#   allow: [api.example.com, "GET docs.example.com/**"]
# services: [5432]

# Further host folders that a task may read, and variables to set.
# mounts: ["~/sdk"]
# env: {CI: "1"}

# Unset, these follow the size of the machine.
# limits: {cpus: 2, memory: 4GiB, disk: 10GiB, time: 2h}

# Examples that "agentgate policy test" holds the policy to.
tests:
  - {read: .env, expect: deny}
  - {command: git push --force, expect: deny}
`...), f.kinds
}

func survey(dir folder) (f findings) {
	if dir.has("go.mod") || dir.has("go.work") {
		f.kinds = append(f.kinds, "Go")
		f.check("go", "test", "go test ./...")
		f.check("go", "vet", "go vet ./...")
	}
	if dir.has("Cargo.toml") {
		f.kinds, f.deny = append(f.kinds, "Rust"), append(f.deny, "cargo publish *")
		f.check("rust", "test", "cargo test --offline")
	}
	if dir.has("package.json") {
		f.surveyNode(dir)
	}
	if slices.ContainsFunc([]string{"pyproject.toml", "setup.py", "requirements.txt"}, dir.has) {
		f.surveyPython(dir)
	}
	if dir.has("pom.xml") {
		f.kinds = append(f.kinds, "Maven")
		f.check("maven", "test", "mvn --offline test")
	}
	if dir.has("gradlew") {
		f.kinds = append(f.kinds, "Gradle")
		f.check("gradle", "test", "./gradlew --offline test")
	}
	if makefile, _ := dir.text("Makefile"); len(f.checks) == 0 && strings.Contains("\n"+string(makefile), "\ntest:") {
		f.kinds = append(f.kinds, "make")
		f.check("make", "test", "make test")
	}
	entries, _ := os.ReadDir(dir.path) // an unreadable folder only gets the plainer policy
	if slices.ContainsFunc(entries, func(e os.DirEntry) bool { return strings.HasSuffix(e.Name(), ".tf") }) {
		f.kinds, f.deny = append(f.kinds, "Terraform"), append(f.deny, "terraform destroy *")
		f.never = append(f.never, "*.tfstate", "*.tfstate.*", "*.tfvars")
	}
	for _, name := range []string{"secrets", ".secrets", ".envrc", ".pypirc", "credentials.json", "service-account.json"} {
		if dir.has(name) {
			f.never = append(f.never, "/"+name)
		}
	}
	return f
}

// check adds a check, under its tool's name too if another has the short one.
func (f *findings) check(tool, name, command string) {
	if slices.ContainsFunc(f.checks, func(c [2]string) bool { return c[0] == name }) {
		name = tool + "-" + name
	}
	f.checks = append(f.checks, [2]string{name, command})
}

func (f *findings) surveyNode(dir folder) {
	manager := "npm"
	for _, lock := range [][2]string{{"yarn.lock", "yarn"}, {"pnpm-lock.yaml", "pnpm"}, {"bun.lock", "bun"}, {"bun.lockb", "bun"}} {
		if dir.has(lock[0]) {
			manager = lock[1]
		}
	}
	f.kinds, f.deny = append(f.kinds, "Node"), append(f.deny, manager+" publish *")
	var manifest struct{ Scripts map[string]string }
	text, _ := dir.text("package.json")
	_ = json.Unmarshal(text, &manifest) // a broken manifest has no scripts to offer
	for _, name := range []string{"test", "lint", "typecheck"} {
		if script := manifest.Scripts[name]; script != "" && !strings.Contains(script, "no test specified") {
			f.check("node", name, manager+" run "+name)
		}
	}
	if settings, _ := dir.text(".npmrc"); strings.Contains(string(settings), "_auth") {
		f.never = append(f.never, "/.npmrc")
	}
}

func (f *findings) surveyPython(dir folder) {
	f.kinds, f.deny = append(f.kinds, "Python"), append(f.deny, "twine upload *")
	python := "python3"
	if dir.has(".venv") {
		python = ".venv/bin/python"
	}
	manifest, _ := dir.text("pyproject.toml")
	if dir.has("pytest.ini") || dir.has("conftest.py") || dir.has("tests") || strings.Contains(string(manifest), "pytest") {
		f.check("python", "test", python+" -m pytest")
	}
}
