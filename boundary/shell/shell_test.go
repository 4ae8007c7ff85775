package shell_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"agentgate/boundary/shell"
)

// outline marks a passive part with ~, an unknown one with ? and an altered one with !.
func outline(parts []shell.Part) string {
	var texts []string
	for _, p := range parts {
		text := map[shell.Kind]string{shell.Passive: "~", shell.Unknown: "?"}[p.Kind]
		if p.Altered != "" {
			text += "!"
		}
		if p.Kind == shell.Passive {
			texts = append(texts, text+p.Name())
		} else {
			texts = append(texts, text+p.String())
		}
	}
	return strings.Join(texts, " | ")
}

func TestScript(t *testing.T) {
	for script, want := range map[string]string{
		"a 1 && b || c; d | e &":                   "a 1 | b | c | d | e",
		"ls $(rm x) `id` <(cat y)":                 "ls $(rm x) `id` <(cat y) | rm x | id | cat y",
		"if a; then (b); else { c; }; fi":          "a | b | c",
		"f() { rm x; }; for i in $(a); do f; done": "rm x | a | f",
		"case $(a) in x) b;; esac; [[ $(c) ]]":     "a | b | c",
		"x=$(a) b; y=${z:-$(c)}":                   "b | a | c",
		`echo "a && rm b" # rm c`:                  "echo 'a && rm b'",
		"cat <<E\nrm x\nE":                         "cat",
		"cat <<E\n$(rm x)\nE":                      "cat | rm x",
		"cat <<'E'\n$(rm x)\nE":                    "cat",
		"sh <<'E'\nrm x\nE":                        "~sh | rm x",
		"sh <<E\n$x\nE":                            "?sh",
		"bash <<< 'rm x'":                          "~bash | rm x",
		"ls | sh":                                  "ls | ?sh",
		"sh build.sh":                              "sh build.sh",
		"bash -o pipefail -lc 'a | b' name":        "~bash | a | b",
		`sh -c "$x"`:                               `~sh | ?"$x"`,
		`r\m "x"; $'\x72m' y; 'r'm`:                "rm x | rm y | rm",
		"$CMD x; {rm,x}; /bin/r? x":                "?$CMD x | ?{rm,x} | ?/bin/r? x",
		`eval "$y"; eval rm x`:                     `~eval | ?"$y" | ~eval | rm x`,
		"trap 'rm x' EXIT; trap - EXIT":            "~trap | rm x | ~trap",
		"env -i -u A B=1 nice -n5 rm x":            "~env | ~nice | rm x",
		"env -S 'A=1 rm' x":                        "~env | ~env | rm x",
		"env --odd rm x":                           "?env --odd rm x | rm x",
		"env":                                      "env",
		"timeout -k 1 5 command rm x":              "~timeout | ~command | rm x",
		"timeout $t":                               "?timeout $t",
		"command -v rm":                            "command -v rm",
		"sudo -Eu root -- rm x":                    "sudo -Eu root -- rm x | rm x",
		"su root -c 'rm x'":                        "su root -c 'rm x' | rm x",
		"xargs -0 -n1 rm":                          "~xargs | rm …",
		"xargs -I@ sh -c @":                        "~xargs | ~sh | ?@",
		"find . -exec rm {} + -ok a ';'":           "find . -exec rm '{}' + -ok a ';' | rm {} | a",
		"watch -n1 'a; b'":                         "watch -n1 'a; b' | a | b",
		"git -c alias.x=push x":                    "git -c alias.x=push x | ?alias.x=push",
		"CI=1 a; PATH=. b; env LD_PRELOAD=x c":     "a | !b | ~env | !c",
		"export A=1 PATH=.; PATH=x; read PATH":     "!export PATH=. | !export PATH=x | !read PATH",
		"a 2>/dev/null 2>&1 <in >&-":               "a",
		"a > ~/x 2>> $f; { b; } &> /tmp/../y":      "a | > ~/x | > $f | b | > /y",
		"cd x && [ -f y ]":                         "~cd | ~[",
		"rm x\nif":                                 "rm x | ?rm x\nif",
	} {
		if got := outline(shell.Script(script)); got != want {
			t.Errorf("%q:\n got %s\nwant %s", script, got, want)
		}
	}
}

func TestArgsAreNotShellSyntax(t *testing.T) {
	if got := outline(shell.Args([]string{"echo", "$(rm x)", ">", "y"})); got != "echo '$(rm x)' '>' y" {
		t.Error(got)
	}
}

func TestWordsAreReadAsBashReadsThem(t *testing.T) {
	const words = `a\ b "c\"d\e" 'f\g' $'h\n\x41\101é' "i"'j'k "" \* {l} "m` + "\\\n" + `n" o` + "\\\n" + `p "\$q" [`
	out, err := exec.Command("bash", "-c", `printf '%s\0' `+words).Output()
	if err != nil {
		t.Fatal(err)
	}
	want := strings.Split(strings.TrimSuffix(string(out), "\x00"), "\x00")
	if got := shell.Script("x " + words)[0].Args()[1:]; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestPastALimitIsUnknown(t *testing.T) {
	for name, script := range map[string]string{
		"length":   "a " + strings.Repeat("b", 300<<10),
		"parts":    strings.Repeat("a;", 3000),
		"wrappers": strings.Repeat("env ", 100) + "a",
		"evals":    strings.Repeat("eval ", 100) + "a",
		"brackets": strings.Repeat("( ", 50_000) + "a" + strings.Repeat(" )", 50_000),
	} {
		if parts := shell.Script(script); parts[len(parts)-1].Kind != shell.Unknown {
			t.Errorf("%s: the last of %d parts is not unknown", name, len(parts))
		}
	}
}

func FuzzScript(f *testing.F) {
	for _, seed := range []string{"a | sh -c 'b > c' <<E\n$(d)\nE", "env -S x -u", "find -exec", "xargs -I", "sudo -u", "git -C", "su -c", "bash -o", "export -n a=${b:=c}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, script string) {
		for _, parts := range [][]shell.Part{shell.Script(script), shell.Args(strings.Fields(script))} {
			for i, p := range parts {
				if len(p.Words) == 0 || p.Parent >= i {
					t.Fatalf("part %d of %q is %#v", i, script, p)
				}
				p.Plain()
			}
		}
	})
}
