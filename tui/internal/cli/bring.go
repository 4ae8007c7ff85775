package cli

import (
	"bufio"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"agentgate/boundary/belongings"
	"agentgate/boundary/policy"
	"agentgate/policies"
	"agentgate/runner"
	"agentgate/tui/internal/safe"
	"agentgate/tui/internal/words"
)

func (a *app) bringCommand() *cobra.Command {
	var chosen []string
	cmd := &cobra.Command{
		Use:   "bring AGENT",
		Short: "Show what comes along of your set-up for an agent, and choose its MCP servers",
		Long: `List your instructions, skills, commands and settings that an agent gets in its
sandbox, and what stays behind and why. --servers chooses which of your MCP
servers it may call through the gateway.`,
		Example: `  agentgate bring claude
  agentgate bring claude --servers github,notes
  agentgate bring codex --servers none`,
		Args:      takes(1, 1, "agent"),
		ValidArgs: policies.Agents(),
		RunE: func(cmd *cobra.Command, args []string) error {
			user, err := a.userOf(args[0], ".")
			if err == nil && cmd.Flags().Changed("servers") {
				err = chooseServers(user, chosen)
			}
			if err == nil {
				a.printBelongings(user)
			}
			return err
		},
	}
	cmd.Flags().StringSliceVar(&chosen, "servers", nil, "bring the servers with these `NAMES` and no others, or all, or none")
	return cmd
}

func (a *app) openAgent(name string) (*policy.Agent, error) {
	profile, err := policy.OpenAgent(a.home.SettingsDir(a.getenv), name)
	return profile, policyError(err)
}

func (a *app) userOf(agent, dir string) (belongings.User, error) {
	profile, err := a.openAgent(agent)
	if err != nil {
		return belongings.User{}, err
	}
	_, root, err := a.projectOf(dir)
	settings := a.home.SettingsDir(a.getenv)
	return belongings.User{Agent: profile, Env: a.Env, Project: root, SettingsDir: settings, Hidden: []string{string(a.home), settings}}, err
}

func chooseServers(user belongings.User, chosen []string) error {
	servers, _ := user.Servers()
	known := []string{"all", "none"}
	for _, s := range servers {
		known = append(known, s.Name)
	}
	if len(chosen) == 0 {
		chosen = []string{""}
	}
	for _, name := range chosen {
		if !slices.Contains(known, name) {
			return runner.Invalid.Errorf("%s has no server %q that can be brought", user.Agent.Title, name).WithHint("--servers takes %s", strings.Join(known, ", "))
		}
	}
	for _, s := range servers {
		if err := s.Remember(slices.Contains(chosen, s.Name) || slices.Contains(chosen, "all")); err != nil {
			return unremembered(err)
		}
	}
	return nil
}

func unremembered(err error) error {
	return runner.Failed.Errorf("cannot keep your answer: %v", err).WithHint("make that folder writable")
}

func (a *app) printBelongings(user belongings.User) {
	bundle := user.Gather()
	servers, left := user.Servers()
	var items, tools, behind [][]string
	for _, item := range bundle.Items {
		items = append(items, []string{safe.Path("~/" + item.Path), words.Count(len(item.Files), "file")})
	}
	for _, s := range servers {
		answer := map[belongings.Answer]string{belongings.Unasked: "not yet chosen", belongings.Declined: "declined"}[s.Answer]
		tools = append(tools, []string{s.Name, cmp.Or(answer, "brought, by "+safe.Path(a.fromHome(s.File))), describeServer(s)})
	}
	for _, l := range append(bundle.Left, left...) {
		behind = append(behind, []string{safe.Path(l.File), safe.Line(l.Part), safe.Line(l.Why)})
	}
	if items == nil && tools == nil && behind == nil {
		a.notef("you have no set-up of %s to bring", safe.Line(user.Agent.Title))
	}
	for i, rows := range [][][]string{items, tools, behind} {
		if rows != nil {
			a.printf("%s", a.ink.paint(bold, []string{"Comes along, read-only", "MCP servers", "Left behind"}[i]))
			a.printTable("  ", rows)
		}
	}
}

func describeServer(s belongings.Server) string {
	text := cmp.Or(safe.Line(s.URL), safe.Command(s.Command)+", run as you")
	if s.Secrets != nil {
		text += ", with your " + safe.Line(strings.Join(s.Secrets, " and "))
	}
	return text
}

// offerServers asks about each of the operator's MCP servers that they have not
// been asked about, if a task is to be an agent and they are at a terminal.
func (a *app) offerServers(spec runner.Spec) error {
	name, keyboard := spec.Agent, a.keyboard()
	if name == "" && len(spec.Command) > 0 {
		name = spec.Command[0]
	}
	if keyboard == nil || terminal(a.Err) == nil || spec.Resume != 0 || !slices.Contains(policy.Agents(a.home.SettingsDir(a.getenv)), name) {
		return nil
	}
	user, err := a.userOf(name, string(spec.Dir))
	if err != nil {
		return err
	}
	servers, _ := user.Servers()
	if servers = slices.DeleteFunc(servers, func(s belongings.Server) bool { return s.Answer != belongings.Unasked }); len(servers) == 0 {
		return nil
	}
	drainInput(keyboard)
	answers := bufio.NewReader(keyboard)
	fmt.Fprintf(a.Err, "%s can call your MCP servers through the gateway. They stay outside the sandbox, with their secrets,\nand each call asks you. `agentgate bring %s` changes your answers.\n", safe.Line(user.Agent.Title), name)
	for _, s := range servers {
		fmt.Fprintf(a.Err, "Bring %s (%s)? [y/N] ", s.Name, describeServer(s))
		answer, err := answers.ReadString('\n')
		if err != nil {
			fmt.Fprintln(a.Err)
			break // no answer is not a no, so it is asked again
		}
		answer = strings.ToLower(strings.TrimSpace(answer))
		if err := s.Remember(answer == "y" || answer == "yes"); err != nil {
			return unremembered(err)
		}
	}
	return nil
}
