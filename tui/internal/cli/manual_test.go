package cli

import (
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"agentgate/runner"
	"agentgate/store"
	"agentgate/tui/internal/audit"
)

// manual returns the text under each third-level heading of the command reference.
func manual(t *testing.T) map[string]string {
	text, err := os.ReadFile("../../../docs/reference/commands.md")
	if err != nil {
		t.Fatal(err)
	}
	sections := map[string]string{}
	for _, section := range strings.Split(string(text), "\n### ")[1:] {
		heading, body, _ := strings.Cut(section, "\n")
		sections[heading], _, _ = strings.Cut(body, "\n## ")
	}
	return sections
}

// firstCells returns the code that the first column of a table holds.
func firstCells(section string, code *regexp.Regexp) []string {
	var found []string
	for line := range strings.Lines(section) {
		if cells := strings.Split(line, "|"); len(cells) > 2 && cells[0] == "" {
			for _, match := range code.FindAllStringSubmatch(cells[1], -1) {
				found = append(found, match[1])
			}
		}
	}
	slices.Sort(found)
	return found
}

func TestManualHasEveryCommandAndFlag(t *testing.T) {
	sections, flagCode := manual(t), regexp.MustCompile("`(--?[A-Za-z-]+)")
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		if cmd.HasSubCommands() && cmd.Name() != "completion" {
			for _, sub := range cmd.Commands() {
				visit(sub)
			}
			if !cmd.HasLocalFlags() {
				return
			}
		}
		var flags []string
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			flags = append(flags, "--"+flag.Name)
			if flag.Shorthand != "" {
				flags = append(flags, "-"+flag.Shorthand)
			}
		})
		slices.Sort(flags)
		section, ok := sections[cmd.CommandPath()]
		if got := firstCells(section, flagCode); !ok || !slices.Equal(got, flags) {
			t.Errorf("### %s: present %v with flags %v, want %v", cmd.CommandPath(), ok, got, flags)
		}
		delete(sections, cmd.CommandPath())
	}
	visit(newApp(newTrial(t).System).rootCommand())
	for heading := range sections {
		if strings.HasPrefix(heading, "agentgate ") {
			t.Errorf("there is no command %s", heading)
		}
	}
}

func TestTheOverviewNamesEveryCommand(t *testing.T) {
	overview, err := os.ReadFile("../../../docs/commands.md")
	if err != nil {
		t.Fatal(err)
	}
	table, _, _ := strings.Cut(string(overview), "\n## ")
	for _, cmd := range newApp(newTrial(t).System).rootCommand().Commands() {
		if !cmd.Hidden && !strings.Contains(table, "`"+cmd.Name()+"`") {
			t.Errorf("it lacks %s", cmd.Name())
		}
	}
}

func TestManualHasEveryJSONField(t *testing.T) {
	sections, fieldCode := manual(t), regexp.MustCompile("`([a-z_]+)`")
	for heading, object := range map[string]reflect.Type{
		"Task":        reflect.TypeFor[store.Task](),
		"Proposal":    reflect.TypeFor[shownProposal](),
		"File":        reflect.TypeFor[store.File](),
		"Outlook":     reflect.TypeFor[runner.Outlook](),
		"Record":      reflect.TypeFor[shownRecord](),
		"Line":        reflect.TypeFor[blamedLine](),
		"Rule":        reflect.TypeFor[audit.Rule](),
		"Forwarding":  reflect.TypeFor[runner.Forwarding](),
		"Receiver":    reflect.TypeFor[runner.Receiver](),
		"Report":      reflect.TypeFor[store.Report](),
		"Pruning":     reflect.TypeFor[store.PruneReport](),
		"Explanation": reflect.TypeFor[explanation](),
		"Grant":       reflect.TypeFor[runner.Grant](),
		"Shift":       reflect.TypeFor[shift](),
		"Status":      reflect.TypeFor[runner.Status](),
	} {
		var fields []string
		for _, field := range reflect.VisibleFields(object) {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
				fields = append(fields, name)
			}
		}
		slices.Sort(fields)
		if got := firstCells(sections[heading], fieldCode); !slices.Equal(got, fields) {
			t.Errorf("### %s has %v, want %v", heading, got, fields)
		}
	}
}
