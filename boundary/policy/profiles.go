package policy

import (
	"cmp"
	"encoding/json"
	"strings"
)

// Profiles name further confinement by the kernel. Each is empty for the
// engine's own default.
type Profiles struct {
	// Seccomp is the text of a profile in Docker's JSON format.
	Seccomp string
	// AppArmor is the name of a profile that is loaded on the host.
	AppArmor string
	// SELinux holds the values of Docker's label option, such as "type:agent_t".
	SELinux []string
}

// Profiles returns the ceiling's profile of each kind, or else the project's.
// Two profiles cannot be intersected.
func (p *Policy) Profiles() Profiles {
	ceiling, project := p.ceiling.profiles, p.project.profiles
	if ceiling.SELinux == nil {
		ceiling.SELinux = project.SELinux
	}
	return Profiles{cmp.Or(ceiling.Seccomp, project.Seccomp), cmp.Or(ceiling.AppArmor, project.AppArmor), ceiling.SELinux}
}

func (d *decoder) profiles(v value) (p Profiles) {
	d.fields(v, fields{
		"seccomp": func(v value) {
			p.Seccomp = d.file(v)
			var profile struct{ DefaultAction string }
			if err := json.Unmarshal([]byte(p.Seccomp), &profile); err != nil || profile.DefaultAction == "" {
				d.fail(v, "give a JSON file in Docker's format, with a defaultAction", "%q is not a seccomp profile", v.Text)
			}
		},
		"apparmor": func(v value) {
			if p.AppArmor = d.text(v); p.AppArmor == "unconfined" || p.AppArmor == "" || strings.ContainsAny(p.AppArmor, " \t\n,=") {
				d.fail(v, "name a loaded profile; a policy cannot turn a lock off", "%s cannot be %q", v.path, v.Text)
			}
		},
		"selinux": func(v value) {
			// The level comes last and may itself hold colons.
			label := strings.SplitN(d.text(v), ":", 4)
			if len(label) != 4 || strings.ContainsAny(v.Text, " \t\n=") || strings.Contains(":"+v.Text+":", "::") {
				d.fail(v, "write user:role:type:level, such as system_u:system_r:container_t:s0:c1,c2", "%q is not an SELinux label", v.Text)
			} else if label[2] == "spc_t" || label[2] == "unconfined_t" {
				d.fail(v, "name a confined type; a policy cannot turn a lock off", "%s cannot have the type %s", v.path, label[2])
			} else {
				p.SELinux = []string{"user:" + label[0], "role:" + label[1], "type:" + label[2], "level:" + label[3]}
			}
		},
	})
	return p
}

// file returns the text of a file that the policy names.
func (d *decoder) file(v value) string {
	text, ok := d.source.Files[d.text(v)]
	if !ok {
		d.fail(v, "name it by its path from the policy's folder", "there is no file %q", v.Text)
	}
	return text
}
