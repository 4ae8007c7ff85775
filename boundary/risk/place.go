package risk

import (
	"bytes"
	"path"
	"strings"
	"sync"
)

// A place is a set of paths that something outside the sandbox acts on.
type place struct {
	code string
	// changed says why a change matters, and deleted why a deletion does, if it does.
	changed, deleted string
	// patterns match the end of a path, at any depth. One that ends in a slash
	// matches a folder and all below it.
	patterns []string
}

// places is in order of precedence: a path has only the first that it matches.
var places = sync.OnceValue(func() []place {
	return []place{
		{Policy, policyChanged, policyDeleted, strings.Fields(`agentgate.yaml agentgate.yml .agentgate/`)},
		{CI, "CI runs this with the repository's secrets once it is pushed.",
			"Without it, CI stops running the checks that it holds.",
			strings.Fields(`.github/workflows/ .github/actions/ action.yml action.yaml .gitlab-ci.yml *.gitlab-ci.yml .gitlab/ci/
			.circleci/ .buildkite/ .travis.yml jenkinsfile jenkinsfile.* *.jenkinsfile azure-pipelines*.yml azure-pipelines*.yaml
			.azure-pipelines/ bitbucket-pipelines.yml .drone.yml .woodpecker.yml .woodpecker.yaml .woodpecker/ .gitea/workflows/
			.forgejo/workflows/ appveyor.yml .appveyor.yml .cirrus.yml cloudbuild.yaml cloudbuild.yml buildspec.yml .teamcity/
			.tekton/ .semaphore/ .builds/ .ci/ .goreleaser.yml .goreleaser.yaml`)},
		{Hook, "Git hooks run this on your machine when you commit, check out or push.",
			"Without it, a git hook stops running its checks.",
			strings.Fields(`.husky/ .huskyrc .huskyrc.* husky.config.* .githooks/ .git-hooks/ githooks/ .hooks/ .pre-commit-config.yaml
			.pre-commit-config.yml .pre-commit-hooks.yaml lefthook.* lefthook-local.* .lefthook.* .lefthook-local.* .lefthook/
			.overcommit.yml .lintstagedrc .lintstagedrc.* lint-staged.config.* .simple-git-hooks.* simple-git-hooks.*`)},
		{Agent, "Coding agents obey this, and it can give them instructions, hooks or tools in later runs.",
			"Without it, coding agents lose the instructions or limits that it holds.",
			strings.Fields(`agents.md agents.override.md claude.md claude.local.md gemini.md skill.md .claude/ .claude-plugin/ .codex/
			.gemini/ .agents/ .opencode/ opencode.json opencode.jsonc .mcp.json mcp.json .cursor/ .cursorrules .windsurf/
			.windsurfrules .clinerules/ .roo/ .continue/ .kiro/ .junie/ .aider.conf.yml .github/copilot-instructions.md
			.github/instructions/ .github/prompts/ .github/agents/ .github/hooks/`)},
		{Editor, "An editor can run commands from this when it opens the project.", "",
			strings.Fields(`.vscode/ *.code-workspace .idea/ .run/ .zed/ .helix/ .devcontainer/ .devcontainer.json .gitpod.yml
			*.sublime-project *.sublime-build .exrc .vimrc .lvimrc .nvimrc .nvim.lua .lazy.lua .dir-locals.el`)},
		{Environment, "A shell or a version manager can run this when you enter the folder.", "",
			strings.Fields(`.envrc .envrc.* .direnv/ .autoenv .autoenv.zsh mise.toml .mise.toml mise.*.toml .mise.*.toml .mise/
			.config/mise/ flake.nix shell.nix devenv.nix devbox.json .rvmrc .bashrc .bash_profile .profile .zshrc .zshenv
			.zprofile bin/activate`)},
		{Environment, "An interpreter or a debugger can run this as it starts.", "",
			strings.Fields(`sitecustomize.py usercustomize.py site-packages/*.pth .gdbinit .lldbinit .rprofile .irbrc .pryrc`)},
		{Git, "Git acts on this: it can pick filters and diff programs, hide a file's changes, or fetch other code.",
			"Without it, git treats the project's files or submodules differently.",
			strings.Fields(`.gitattributes .gitmodules .gitconfig .lfsconfig .git/`)},
		{Install, "A package manager runs this on your machine when it installs or builds the package.", "",
			strings.Fields(`setup.py build.rs binding.gyp extconf.rb *.gemspec *.podspec podfile package.swift pkgbuild
			.pnpmfile.cjs .pnpmfile.mjs .yarn/plugins/ .yarn/releases/ debian/preinst debian/postinst debian/rules`)},
		{Install, "It tells a package manager where to fetch code from, or which programs to run.", "",
			strings.Fields(`.npmrc .yarnrc .yarnrc.yml bunfig.toml pip.conf pip.ini uv.toml .cargo/config .cargo/config.toml
			.bundle/config nuget.config .mvn/ gradle/wrapper/`)},
		{Build, "A build tool runs the commands in this on your machine.", "",
			strings.Fields(`makefile gnumakefile bsdmakefile makefile.am makefile.in makefile.pl makefile.toml *.mk *.mak justfile
			.justfile *.just taskfile.yml taskfile.yaml taskfile.dist.* rakefile *.rake magefile.go magefiles/ cmakelists.txt *.cmake
			meson.build sconstruct sconscript configure configure.ac *.gradle *.gradle.kts gradlew gradlew.bat mvnw mvnw.cmd
			build.xml build.sbt build.zig mix.exs build.bazel module.bazel *.bzl .bazelrc tox.ini noxfile.py gulpfile.* gruntfile.*
			earthfile tiltfile vagrantfile directory.build.props directory.build.targets`)},
		{Build, "A container engine runs this, and it can mount your files or use your network.", "",
			strings.Fields(`compose.yml compose.yaml compose.override.* docker-compose*.yml docker-compose*.yaml dockerfile containerfile`)},
	}
})

const (
	policyChanged = "This is the policy that bounds tasks, so the change can widen what later tasks may do."
	policyDeleted = "This is the policy that bounds tasks, and without it they get the default one."
)

// folded is a path as a file system that ignores case would compare it.
func folded(name string) string { return strings.ToLower(strings.ToUpper(name)) }

func (f *findings) byPlace(file File) {
	parts := strings.Split(folded(file.Path), "/")
	switch {
	case parts[len(parts)-1] != "agents.md":
	case !bytes.Equal(policyBlocks(file.Before), policyBlocks(file.After)):
		f.add(Policy, "Its agentgate block is the policy that bounds tasks, so the change can widen what later tasks may do.")
	case file.After == nil && !file.Deleted:
		f.add(Policy, "It cannot be read as plain text, and may hold an agentgate block, which is the policy that bounds tasks.")
	}
	for _, p := range places() {
		for _, pattern := range p.patterns {
			if !matches(pattern, parts, file.Link != "") {
				continue
			}
			if file.Deleted {
				f.add(p.code, p.deleted)
			} else {
				f.add(p.code, p.changed)
			}
			return
		}
	}
}

// matches reports whether a pattern matches a path's parts. A link may stand for
// a folder, so it also matches a pattern that goes on below it.
func matches(pattern string, parts []string, link bool) bool {
	pattern, folder := strings.CutSuffix(pattern, "/")
	first, second, two := strings.Cut(pattern, "/")
	for i, part := range parts {
		last := i == len(parts)-1
		switch {
		case !matchesPart(first, part):
		case !two && (folder || last), two && last && link && first[0] == '.':
			return true
		case two && !last && matchesPart(second, parts[i+1]) && (folder || i+2 == len(parts)):
			return true
		}
	}
	return false
}

// matchesPart takes a pattern with at most one star.
func matchesPart(pattern, name string) bool {
	prefix, suffix, star := strings.Cut(pattern, "*")
	if !star {
		return name == pattern
	}
	rest, ok := strings.CutPrefix(name, prefix)
	return ok && strings.HasSuffix(rest, suffix)
}

// policyBlocks returns the fenced agentgate blocks of a Markdown file.
func policyBlocks(text []byte) (blocks []byte) {
	var fence []byte
	for line := range bytes.Lines(bytes.TrimPrefix(text, []byte(byteOrderMark))) {
		trimmed := bytes.TrimSpace(line)
		info := bytes.TrimLeft(trimmed, "`~")
		marks := trimmed[:len(trimmed)-len(info)]
		switch {
		case fence == nil && len(marks) >= 3 && bytes.Contains(bytes.ToLower(info), []byte("agentgate")):
			fence = marks
			blocks = append(blocks, '\n')
		case fence != nil && len(info) == 0 && bytes.HasPrefix(marks, fence):
			fence = nil
		case fence != nil:
			blocks = append(append(blocks, bytes.TrimRight(line, "\r\n")...), '\n')
		}
	}
	return blocks
}

func baseName(name string) string { return folded(path.Base(name)) }
