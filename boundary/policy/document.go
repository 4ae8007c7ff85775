package policy

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"agentgate/boundary/credential"
	"agentgate/boundary/redact"
)

// A document is one source, decoded.
type document struct {
	source  Source
	extends value
	layer
	roles, phases map[string][]layer
	checks        []Check
	profiles      Profiles
	furnishing    furnishing
	examples      []Example
	// checksAt is set if the source has the key, which a ceiling may not.
	checksAt value
}

// A layer is the rules that can narrow one another: those of a policy, the
// ceiling, a role or a phase. What a layer leaves unset, it does not bound.
type layer struct {
	read, write    *pathList
	never          []*pathList
	exec, commands commandRules
	tasks          commandRules
	messages       messageRules
	network        networkRules
	// mounts, caches, env and skills are nil if unset, and empty to permit none.
	mounts []string
	caches []string
	env    map[string]string
	skills map[string]Skill
	// tools is nil if unset, and empty to permit none.
	tools map[string]*toolEntry
	// credentials and actions are like those, and in the order of the source.
	credentials []credential.Spec
	actions     []action
	redact      []redact.Personal

	limits    Limits
	onDeny    string
	expire    time.Duration
	anomalies map[Anomaly]Response
	rego      *regoRules
	// ceiling is set for the operator's own layers, which no grant can beat.
	ceiling bool
}

// decode reads a source. An empty label stands for the source's own name.
func decode(s Source, label string) (*document, error) {
	root, err := s.tree()
	if err != nil {
		return nil, err
	}
	d := &decoder{source: s, label: label}
	if label == "" && s.isPreset() {
		d.label = "preset " + s.Name
	} else if label == "" {
		d.label, d.lines = filepath.Base(cmp.Or(s.Name, "policy")), true
	}
	doc := &document{source: s, roles: map[string][]layer{}, phases: map[string][]layer{}}
	known := d.layerFields(&doc.layer)
	maps.Copy(known, fields{
		"version": func(v value) {
			if d.text(v) != "1" {
				d.fail(v, "write version: 1, or upgrade agentgate", "policy version %q is not known", v.Text)
			}
		},
		"extends": func(v value) { d.text(v); doc.extends = v },
		"roles":   func(v value) { d.namedLayers(v, doc.roles) },
		"phases":  func(v value) { d.namedLayers(v, doc.phases) },
		"checks":  func(v value) { doc.checks, doc.checksAt = d.checks(v), v },
		"image":   func(v value) { doc.furnishing.image, doc.furnishing.at = d.image(v), v },
		"setup":   func(v value) { doc.furnishing.setup, doc.furnishing.at = d.setup(v), v },
		"rego":    func(v value) { doc.rego = d.rego(v) },
		"sandbox": func(v value) { doc.profiles = d.profiles(v) },
		"tests":   func(v value) { doc.examples = d.examples(v) },
	})
	if d.fields(value{Node: root}, known); d.err != nil {
		return nil, d.err
	}
	return doc, nil
}

func (d *decoder) layerFields(l *layer) fields {
	return fields{
		"files": func(v value) {
			d.fields(v, fields{
				"read":  func(v value) { l.read = d.pathList(v) },
				"write": func(v value) { l.write = d.pathList(v) },
				"never": func(v value) { l.never = []*pathList{d.pathList(v)} },
			})
		},
		"exec":      func(v value) { l.exec = d.commandRules(v, Allow, Ask, Deny) },
		"commands":  func(v value) { l.commands = d.commandRules(v, Ask, Deny) },
		"tasks":     func(v value) { l.tasks = d.commandRules(v, Allow, Ask, Deny) },
		"messages":  func(v value) { l.messages = d.messageRules(v) },
		"network":   func(v value) { d.networkRules(v, &l.network) },
		"services":  func(v value) { l.network.services = d.services(v) },
		"mounts":    func(v value) { l.mounts = d.mounts(v) },
		"caches":    func(v value) { l.caches = d.keptFolders(v) },
		"env":       func(v value) { l.env = d.env(v) },
		"skills":    func(v value) { l.skills = d.skills(v) },
		"tools":     func(v value) { l.tools = d.tools(v) },
		"limits":    func(v value) { l.limits = d.limits(v) },
		"on_deny":   func(v value) { l.onDeny = oneOf(d, v, "continue", "stop") },
		"expire":    func(v value) { l.expire = d.duration(v) },
		"anomalies": func(v value) { l.anomalies = d.anomalies(v) },

		"credentials": func(v value) { l.credentials = d.credentials(v) },
		"actions":     func(v value) { l.actions = d.actions(v) },
		"redact":      func(v value) { l.redact = d.personal(v) },
	}
}

func (d *decoder) namedLayers(v value, into map[string][]layer) {
	d.entries(v, "write each name as a key, with its rules below it", func(key, v value) {
		var l layer
		d.fields(v, d.layerFields(&l))
		into[d.name(key)] = []layer{l}
	})
}

// inherit fills in what doc leaves unset from the preset that it extends. The
// preset's never and deny rules stay whatever doc says.
func (doc *document) inherit(preset *document) {
	doc.read, doc.write = cmp.Or(doc.read, preset.read), cmp.Or(doc.write, preset.write)
	doc.never = slices.Concat(doc.never, preset.never)
	doc.exec.inherit(preset.exec)
	doc.commands.inherit(preset.commands)
	doc.tasks.inherit(preset.tasks)
	doc.network.inherit(preset.network)
	doc.onDeny, doc.expire = cmp.Or(doc.onDeny, preset.onDeny), cmp.Or(doc.expire, preset.expire)
}
