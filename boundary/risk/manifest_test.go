package risk

import (
	"strings"
	"testing"
)

var manifests = []struct{ path, before, after, codes, names string }{
	{"package.json", `{"dependencies":{"a":"1"}}`, "\ufeff" + `{"dependencies":{"a":"^2"},"version":"2"}`, "", ""},
	{"package.json", `{"devDependencies":{"a":"1"}}`, `{"dependencies":{"a":"1","left-pad":"1","@x/y":"1"}}`, Dependency, "adds @x/y and left-pad,"},
	{"package.json", `{"dependencies":{"a":"1"}}`, `{"dependencies":{"a":"npm:evil@1"},"devDependencies":{"a":"1"}}`, Dependency, "a (from another source)"},
	{"web/Package.JSON", `{"scripts":{"test":"t"}}`, `{"scripts":{"test":"t","postinstall":"x"},"Scripts":{}}`, Install, "changes postinstall,"},
	{"package.json", `{"scripts":{"test":"t","prepare":"p"}}`, `{"scripts":{"test":"u","prepare":"p"}}`, Build, "of test,"},
	{"package.json", `{}`, `{"lint-staged":{"*":"x"}}`, Hook, "lint-staged"},
	{"package.json", `{}`, `{"dependencies":`, Dependency, "could not be read"},
	{"package.json", `{}`, "{}" + strings.Repeat(" ", manifestLimit), Dependency, "could not be read"},
	{"composer.json", `{}`, `{"require":{"php":"8","a/b":"1"}}`, Dependency, "adds a/b,"},
	{"composer.json", `{}`, `{"scripts":{"post-install-cmd":["x"]}}`, Install, "post-install-cmd"},
	{"go.mod", "module m\nrequire a.io/a v1.0.0\n", "module m\r\ngo 1.26\r\nrequire (\r\n\ta.io/a v1.1.0 // indirect\r\n)\r\n", "", ""},
	{"go.mod", "module m\n", "module m\nrequire (\n\t// c.io/c\n\tb.io/b v1.0.0\n)\nexclude d.io/d v1.0.0\n", Dependency, "adds b.io/b,"},
	{"go.mod", "require a.io/a v1.0.0\n", "require a.io/a v1.0.0\nreplace a.io/a => e.io/e v1.0.0\n", Dependency, "a.io/a (from another source)"},
	{"Cargo.toml", "[dependencies]\na = \"1\"\n", "[dependencies.a]\nversion = \"2\"\nfeatures = [\"x\"]\n", "", ""},
	{"Cargo.toml", "", "[target.'cfg(unix)'.dev-dependencies]\nlibc = \"0.2\"\n", Dependency, "adds libc,"},
	{"Cargo.toml", "[dependencies]\na = \"1\"\n", "[dependencies]\na = \"1\"\n[patch.crates-io]\na = {git = \"x\"}\n", Dependency, "another source"},
	{"Cargo.toml", "", "[package]\nbuild = \"src/x.rs\"\n", Install, "build script"},
	{"Cargo.toml", "", "a = " + strings.Repeat("[", manifestLimit-4), Dependency, "could not be read"},
	{"pyproject.toml", "[project]\ndependencies = [\"A_b>=1\"]\n", "[project]\ndependencies = [\"a-b[x]>=2\", \"rich\"]\n", Dependency, "adds rich,"},
	{"pyproject.toml", "", "[tool.poetry.dependencies]\npython = \"3\"\nflask = \"*\"\n", Dependency, "adds flask,"},
	{"Pipfile", "", "[packages]\nflask = \"*\"\n", Dependency, "adds flask,"},
	{"requirements-dev.txt", "a==1\n", "# b\na==2 \\\n  --hash=sha256:00\n", "", ""},
	{"requirements/base.txt", "", "-i https://u:pw@example.com/\nb  # why\n", Dependency, "adds -i https://u:[redacted]@example.com/ and b,"},
	{"requirements.txt", "", "a\nb\nc\nd\ne\nf\ng\nh\ni\nj\n", Dependency, "h and 2 more,"},
	{"Gemfile", "gem 'a', '1'\n", "gem \"a\", '2'\n# gem 'c'\ngem 'b', require: false\n", Dependency, "adds b,"},
	{"Gemfile", "gem 'a'\n", "gem 'a', git: 'x'\n", Dependency, "another source"},
	{"pom.xml", "", "<dependency><groupId>g</groupId>\n<artifactId>a</artifactId></dependency>", Dependency, "adds g:a,"},
	{"app.csproj", "", `<Project><PackageReference Include="Serilog" Version="1"/></Project>`, Dependency, "adds Serilog,"},
}

func TestManifests(t *testing.T) {
	for _, c := range manifests {
		got := OfFile(edit(c.path, c.before, c.after))
		if codes(got) != c.codes || c.codes != "" && !strings.Contains(got[0].Message, c.names) {
			t.Errorf("%s %.80q: got %v, want %q with %q", c.path, c.after, got, c.codes, c.names)
		}
	}
}

func FuzzManifest(f *testing.F) {
	for _, c := range manifests {
		f.Add(c.path, c.after[:min(len(c.after), 200)])
	}
	f.Fuzz(func(t *testing.T, path, text string) {
		found := findings{}
		found.inManifest(edit(path, text, text))
		for _, r := range found.risks {
			if !strings.Contains(r.Message, "could not be read") {
				t.Errorf("a file that did not change: %v", r)
			}
		}
	})
}
