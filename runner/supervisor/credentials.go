package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"

	"agentgate/boundary/credential"
	"agentgate/boundary/gateway"
	"agentgate/boundary/hostfile"
	"agentgate/boundary/policy"
	"agentgate/boundary/redact"
	"agentgate/runner"
	"agentgate/runner/internal/toolchain"
	"agentgate/store"
)

// A keyring is what stands between a task and the operator's secrets.
type keyring struct {
	broker *credential.Broker
	// masks learns every value that is read for the task or its actions.
	masks *redact.Masker
}

// equip gives a task's plan its keyring, and returns the placeholders for its
// sandbox. No source is used yet.
func (s *supervisor) equip(id store.TaskID, p *plan) (placeholders []string, err error) {
	specs := append(p.agent.credentials(), p.policy.Credentials()...)
	if err := p.checkOutOfSight(specs); err != nil {
		return nil, err
	}
	p.masks = redact.FromEnv(p.env, p.policy.Redacts()...)
	options := s.brokerOptions(id, p, 0, specs)
	options.Ask = func(ctx context.Context, d credential.Disclosure) error { return s.requestDisclosure(ctx, id, d) }
	p.broker = credential.New(options)
	p.broker.Teach(specs)
	p.useBroker(p.broker, specs)
	s.adoptLeases(p.broker, specs)
	return p.broker.Placeholders(), nil
}

// useBroker has a plan's gateway pass its requests through a broker.
func (p *plan) useBroker(b *credential.Broker, specs []credential.Spec) {
	p.secrets = b
	p.opensTLS = slices.ContainsFunc(specs, func(spec credential.Spec) bool { return spec.Send != nil })
}

// equipCheck gives a check's plan a keyring that holds no credential, and lets
// no secret out: the task wrote what a check runs, and nobody has approved it.
func (p *plan) equipCheck() {
	p.masks = redact.FromEnv(p.env, p.policy.Redacts()...)
	p.broker = credential.New(credential.Options{
		Env: p.env, Project: string(p.setup.Project), Masker: p.masks,
		Ask: func(context.Context, credential.Disclosure) error { return errors.New("a check cannot ask") },
	})
	p.broker.Teach(p.policy.Credentials())
	p.useBroker(p.broker, nil)
}

// credentialRisks says which credentials a yes to a network request puts to use.
func credentialRisks(t *live, r gateway.Request) (risks []store.Risk) {
	registry := func(host string, port int) bool {
		return r.Registries && t.rules().Network(policy.Destination{Host: host, Port: port, Method: http.MethodGet, Path: "/"}).Registries
	}
	for _, name := range t.broker.Adds(r.To.Host, r.To.Port, registry) {
		risks = append(risks, store.Risk{Code: "credential", Message: store.Text("The gateway adds your credential " + name + " to requests that this lets through.")})
	}
	return risks
}

// newBroker returns a broker for another sandbox that works for a task. The
// proposal is that of an action, or zero. The caller closes it.
func (s *supervisor) newBroker(t *live, proposal store.ProposalID, specs []credential.Spec) *credential.Broker {
	return credential.New(s.brokerOptions(t.id, t.plan, proposal, specs))
}

func (s *supervisor) brokerOptions(id store.TaskID, p *plan, proposal store.ProposalID, specs []credential.Spec) credential.Options {
	holder := id.String()
	if proposal != 0 {
		holder += "-" + proposal.String()
	}
	return credential.Options{
		Specs: specs, Env: p.env, Project: string(p.setup.Project), Holder: holder, Masker: p.masks, Approved: proposal != 0,
		Holds: func(name string) (held bool) {
			if t := s.liveTask(id); t != nil {
				_, held = t.rules().Credential(name)
				held = held || t.rules().HoldsKey(name)
			}
			return held
		},
		Record: func(e credential.Event) error { return s.recordCredential(id, proposal, e) },
	}
}

func (s *supervisor) recordCredential(id store.TaskID, proposal store.ProposalID, e credential.Event) error {
	// The gateway tells of a failure that a request meets.
	if e.Step == credential.Failed && (proposal != 0 || e.Lease.ID != "") {
		if t := s.liveTask(id); t != nil {
			t.notify("the credential %s from %s: %s", e.Name, e.Source, e.Error)
		}
	}
	return s.journal.Append(id, store.BySupervisor, store.Credential{
		Step: string(e.Step), Name: e.Name, Source: store.Text(e.Source), Proposal: proposal, To: store.Text(e.To), Error: store.Text(e.Error),
		Lease: store.Lease{ID: store.Text(e.Lease.ID), Issuer: store.Text(e.Lease.Issuer), Expires: e.Lease.Expires},
	})
}

// checkOutOfSight fails if the task could simply read a credential's file.
func (p *plan) checkOutOfSight(specs []credential.Spec) error {
	for _, spec := range specs {
		file, ok := spec.From.(credential.File)
		if setting, inFile := spec.From.(credential.Setting); inFile {
			file, ok = setting.File, true
		}
		if !ok {
			continue
		}
		name, err := file.Path(p.env, p.box.Project)
		if err == nil {
			name, err = filepath.EvalSymlinks(name)
		}
		if err != nil {
			continue // that it is missing is told when it is used
		}
		if hint := p.showsFile(name); hint != "" {
			return runner.Invalid.Errorf("the task could read %s, which holds the credential %s", name, spec.Name).WithHint("%s", hint)
		}
	}
	return nil
}

// showsFile returns how to hide a file of the host, if the sandbox would show it.
func (p *plan) showsFile(name string) (hint string) {
	if inside, err := filepath.Rel(p.box.Project, name); err == nil && filepath.IsLocal(inside) {
		if p.policy.Read(inside).Verdict == policy.Deny {
			return ""
		}
		return fmt.Sprintf("move it out of the project, or add %q to files.never", "/"+inside)
	}
	view := p.box.View
	shown := slices.ContainsFunc(view.Mounts, func(m toolchain.Mount) bool {
		source, _ := filepath.EvalSymlinks(m.Source)
		rest, err := filepath.Rel(cmp.Or(source, m.Source), name)
		seenAt := filepath.Join(m.Target, rest)
		return err == nil && filepath.IsLocal(rest) && !slices.Contains(view.MaskFiles, seenAt) &&
			!slices.ContainsFunc(view.MaskFolders, func(folder string) bool { return hostfile.Within(seenAt, folder) })
	})
	if shown {
		return "move it out of the folders that tasks are shown, such as those under mounts"
	}
	return ""
}
