package words

import (
	"fmt"
	"time"

	"agentgate/boundary/credential"
	"agentgate/store"
	"agentgate/tui/internal/safe"
)

// Disclosure returns the preview of a request that holds secrets.
func Disclosure(d *store.Disclosure) []Fact {
	facts := []Fact{{"Request", line(d.Method) + " " + line(d.URL)}}
	label := "Holds"
	for _, secret := range d.Secrets {
		facts = append(facts, Fact{label, line(secret.What) + ", in " + line(secret.Where)}, Fact{"", "  " + line(secret.Around)})
		label = ""
	}
	if d.More > 0 {
		facts = append(facts, Fact{"", fmt.Sprintf("and %d more", d.More)})
	}
	if d.Begun {
		facts = append(facts, Fact{"Sent so far", "the headers, and the body up to the piece that holds this"})
	}
	return append(facts,
		Fact{"Source", "the task had this already, as from a file of the project; the gateway does not add it"},
		Fact{"Approval", "lets the task send the same to " + line(d.Host) + " until it ends"},
	)
}

func credentialStep(e store.Credential) string {
	name := "credential " + safe.Line(e.Name)
	if e.Proposal != 0 {
		name += " of " + e.Proposal.String()
	}
	lease := "the lease " + line(e.Lease.ID) + " of the " + name
	switch step := credential.Step(e.Step); {
	case step == credential.Used && e.To != "":
		return fmt.Sprintf("first use of the %s, from %s, for %s", name, line(e.Source), line(e.To))
	case step == credential.Used:
		return fmt.Sprintf("the %s, from %s, is handed to its sandbox", name, line(e.Source))
	case step == credential.Leased:
		return fmt.Sprintf("%s is issued, until %s unless it is renewed", lease, e.Lease.Expires.Local().Format(time.DateTime))
	case step == credential.Revoked:
		return lease + " is revoked"
	case step == credential.Dropped:
		return because(lease+" is left to expire", e.Error)
	}
	return because(fmt.Sprintf("the %s, from %s, failed", name, line(e.Source)), e.Error)
}
