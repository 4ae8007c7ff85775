package review

import (
	"slices"
	"testing"

	"agentgate/store"
)

func actionOf(text store.Text, lines int) store.Proposal {
	p := commandOf("psql", "-f", "001.sql")
	p.Command.Action = &store.Action{
		Name: "migrate", Network: []store.Text{"host.agentgate.internal:5432"}, Credentials: []store.Text{"db from the variable DB_PASSWORD"},
		Staged: []store.StagedFile{
			{Path: "001.sql", Status: store.Modified, Lines: append([]store.Text{"@@ line 1", "-drop table orders;"}, slices.Repeat([]store.Text{"+-- " + text}, lines)...)},
			{Path: "dump", Status: store.Added, Note: text, Unshown: true},
		},
	}
	return p
}

func disclosureOf(around store.Text) store.Proposal {
	return pending(store.Request{
		Kind: store.KindCredential, Title: "send a GitHub token to paste.example.com",
		Risks: []store.Risk{{Code: "secret", Message: "Whoever runs paste.example.com could use what is sent."}},
		Disclosure: &store.Disclosure{
			Method: "POST", Host: "paste.example.com", URL: "https://paste.example.com/new",
			Secrets: []store.FoundSecret{{What: "a GitHub token", Where: "the body", Around: around}},
		},
	})
}

func TestAnActionIsNotApprovedUnreadByOneKey(t *testing.T) {
	d := newDesk(t)
	d.open(actionOf("more", 60), 100, 30).shows("go on below").press("y").shows("has not been on screen").undecided()
	d.press("esc G").shows("added dump").press("y").approved()
}

func TestLettingASecretGoTakesASecondKey(t *testing.T) {
	newDesk(t).open(disclosureOf("[redacted]"), 100, 30).press("y").undecided().press("!").approved()
}
