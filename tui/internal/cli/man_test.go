package cli

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func TestManPageHasEveryCommandFlagAndExitCode(t *testing.T) {
	root := newApp(newTrial(t).System).rootCommand()
	page := manPage(root)
	var visit func(*cobra.Command)
	visit = func(parent *cobra.Command) {
		for _, cmd := range parent.Commands() {
			if cmd.Name() == "completion" || cmd.Hidden {
				continue
			}
			_, section, found := strings.Cut(page, "\n.SS "+roff(cmd.UseLine())+"\n")
			if section, _, _ = strings.Cut(section, "\n.S"); !found {
				t.Errorf("it lacks %s", cmd.CommandPath())
			}
			cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
				if !flag.Hidden && !strings.Contains(section, roff("--"+flag.Name)+`\fR`) {
					t.Errorf("%s lacks --%s", cmd.CommandPath(), flag.Name)
				}
			})
			visit(cmd)
		}
	}
	visit(root)

	manual, err := os.ReadFile("../../../docs/commands.md")
	codes := regexp.MustCompile(`(?m)^\| (\d+) \|`).FindAllSubmatch(manual, -1)
	if len(codes) == 0 {
		t.Fatalf("the manual has no exit codes: %v", err)
	}
	for _, code := range codes {
		if !strings.Contains(page, "\n.B "+string(code[1])+"\n") {
			t.Errorf("it lacks the exit code %s", code[1])
		}
	}
}

func TestTextIsNeverARequestToRoff(t *testing.T) {
	if got, want := roff(".env\n.so x\n'a' \\fB --é"), `\&.env`+"\n"+`\&.so x`+"\n"+`\(aqa\(aq \efB \-\-\[u00E9]`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
