package store

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"flag"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"go.etcd.io/bbolt"
)

var freeze = flag.Bool("freeze", false, "write "+samplePath+" anew; never once version 1 is released")

const samplePath = "testdata/v1.db.gz"

// lastSeq is that of the sample's last record.
const lastSeq = 48

// story returns one task's events, with every kind of event and of field.
func story() []Event {
	old, edited := Entry{Content: Sum([]byte("a\n")), Size: 2, Mode: 0o644}, Entry{Content: Sum([]byte("b\n")), Size: 2, Mode: 0o755}
	origin := Origin{"main", "0123abcd"}
	edit := Request{Kind: KindChange, Title: "<edit> & \u202e", Reason: "why\r\n", Risks: Risks{{"executable", "caf\xe9", "It runs."}}, Change: &Change{
		Files:  []File{{"caf\xe9", Renamed, "old", old, edited, &old, FormText, []Hunk{{{0, 1, 0, 1}}}}, {Path: "l", Status: Added, After: Entry{Link: "x"}, Form: FormLink}},
		Origin: origin, NewFolders: []Text{"new"}, GoneFolders: []Text{"gone"}, Omitted: []Omission{{"out/", OmittedPolicy, "files.write", 2}},
	}}
	change, command := Proposed{1, edit.Sum(1), "change", false, edit}, commandOf(1, 2)
	landing := Landing{Steps: []Step{{Path: "caf\xe9", From: old, To: edited, Merged: true}}, Commit: &Commit{"refs/heads/fix", "", "4567"}}
	part, code := Selection{{"caf\xe9", []int{1}}}, 3
	exec := Exec{"/bin/go", Words{"go", "test"}, "/p"}
	held := Request{Kind: KindExec, Title: "go test", Risks: Risks{}, Exec: &exec, Parts: []Part{{"go test", Ask, "exec.default", true}}, Grants: []Text{"go test *"}}
	then := time.Date(2026, 1, 2, 3, 4, 5, 6, time.UTC)
	return slices.Concat([]Event{
		Created{Setup{Name: "fix", Project: "/p", Dir: "/p/sub", Command: Words{"sh", "-c", "\xff"}, Terminal: Size{80, 24}, Origin: origin,
			Policy: Policy{Source: "default", Digest: old.Content, Summary: []Text{"reads all"}}, Limits: Limits{1.5, 1 << 30, 512, 1 << 31, time.Hour, 0}}},
		Started{Command: Words{"sh"}, Image: "host", User: "1000:1000", Env: Words{"CI=1"}, Mounts: []Text{"/usr"}, Locks: []string{"no network"}},
		outputOf(9 << 10), Paused{true}, Paused{false},
		Judged{KindCommand, Words{"ls"}, "to look", Ask, "commands.default"}, command,
		decision(command, Approved), Outcome{Proposal: 2, ExitCode: &code, Stdout: old.Content},
		change, Awaited{1, true}, CheckResult{Proposal: 1, Name: "test", Command: Words{"make"}, Tree: old.Content, Took: time.Second},
		Decision{Proposal: 1, State: Approved, Digest: change.Digest, Comments: []Comment{{"l", 1, false, "no"}}, Selection: part, Landing: &landing},
		Outcome{Proposal: 1}, Settled{[]Base{{Path: "l", Seen: Entry{Link: "x"}}}}, Refreshed{Origin: origin, Conflicts: []Text{"c"}},
		Proposed{4, held.Sum(1), "exec.default", true, held},
		Decision{Proposal: 4, State: Approved, Digest: held.Sum(1), Grant: &Grant{held.Grants, ScopeProject, then}}, Outcome{Proposal: 4},
		Sampled{[]Sample{{then, time.Minute, 0.5, 1 << 20, 3, 4096, 100}}},
		Aside{For: "check", Started: Started{Command: Words{"make"}}, Dir: "/p", Limits: Limits{CPUs: 1}, Network: []Text{"example.com"}},
		Execs{[]Launch{{then, exec, "grant"}}, true}, Revoked{4},
		Counted{Host: "example.com", Model: "m", Reply: Tokens{3, 2, 1}, Spending: Spending{10, Tokens{3, 2, 1}, 4, 1, 100}},
		Alert{"loop", "It repeats.", []Text{"go test"}, "tighten"}, Tightened{Policy{Source: "default", Role: "reader", Phase: "production"}},
	}, gatewayStory(old.Content, then), []Event{
		Stopping{}, Ended{Stopped, 143, "by the operator"}, Undo{1, landing}, Outcome{Proposal: 1}, Released{}, Removed{},
		Notice{"done"}, Trusted{"/p", old.Content},
	})
}

func gatewayStory(content Digest, then time.Time) []Event {
	to, hosts, names := Destination{"example.com", 443, "GET", "/a"}, []Text{"example.com"}, []Text{"db"}
	server := Tool{Server: "notes", Command: Words{"memory"}, Network: hosts, Credentials: names}
	call := server
	call.Call, call.Changes = &ToolCall{"read", "{}", "Reads.", "ab"}, []ToolChange{{"read", "old", "new", "ab"}}
	var events []Event
	for i, r := range []Request{
		{Kind: KindNetwork, Network: &Network{to, "q=1", 3, ExtentRequest}},
		{Kind: KindTool, Tool: &call},
		{Kind: KindCredential, Disclosure: &Disclosure{"POST", "example.com", "/a", []FoundSecret{{"a token", "the body", "t=…"}}, 1, true}},
		{Kind: KindCommand, Command: &Command{Args: Words{"psql"}, Action: &Action{
			"migrate", hosts, names, content, []StagedFile{{"1.sql", Added, "new", []Text{"+drop"}, true}}, 1, true,
		}}},
		{Kind: KindTask, Child: &Child{Words{"make"}, "/p", "claude", "reader", "production", true, names}},
		{Kind: KindMessage, Message: &Message{2, "parent -> child", "go\xff"}},
	} {
		r.Risks = Risks{}
		events = append(events, Proposed{ProposalID(5 + i), r.Sum(1), "a rule", true, r})
	}
	return append(events,
		Connections{[]Connection{{Time: then, Destination: to, Address: "192.0.2.1:443", Rule: "a rule", Status: 200, Sent: 1, Received: 2, Took: 3}}, true},
		Credential{Step: "use", Name: "db", Source: "vault", To: "example.com", Lease: Lease{"lease", "issuer", then}},
		Spawned{2, "a rule"}, Sent{Message{2, "parent -> child", "go"}, "a rule"}, Received{2, "done"},
		Serving{server}, Pinned{"/p", "notes", content, []Text{"read"}},
		Called{1, "read", content, "a rule"}, Answered{Call: 1, Name: "read", Output: content, Cleared: 1, Took: 3},
		Acted{"Bash", "go test", "to see", true},
	)
}

func TestTheSampleHasEveryEvent(t *testing.T) {
	for name := range eventTypes() {
		if !slices.ContainsFunc(story(), func(e Event) bool { return e.eventType() == name }) {
			t.Errorf("no %s record is in a frozen sample", name)
		}
	}
}

func writeSample(t *testing.T) {
	j := openIn(t, t.TempDir())
	put(t, j, []byte("a\n"))
	put(t, j, make([]byte, insideLimit+1))
	for i, e := range story() {
		check(t, j.Append(1, Operator("ada"), e))
		if i == 4 {
			put(t, j, bytes.Repeat([]byte("b\n"), 5000))
			check(t, j.Append(2, BySupervisor, named("two"), commandOf(2, 3)))
		}
	}
	var packed bytes.Buffer
	w := must(gzip.NewWriterLevel(&packed, gzip.BestCompression))
	must(w.Write(must(os.ReadFile(j.db.Path()))))
	check(t, w.Close())
	check(t, os.WriteFile(samplePath, packed.Bytes(), 0o644))
}

func sample() []byte {
	return must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(must(os.ReadFile(samplePath)))))))
}

// folderWith returns a new folder whose journal has these bytes.
func folderWith(t *testing.T, data []byte) (dir, path string) {
	t.Helper()
	dir = t.TempDir()
	path = filepath.Join(dir, FileName)
	check(t, os.WriteFile(path, data, 0o600))
	return dir, path
}

func TestVersionOneStillReads(t *testing.T) {
	if *freeze {
		writeSample(t)
	}
	dir, _ := folderWith(t, sample())
	j := openIn(t, dir)
	report := must(j.Verify(t.Context()))
	equal(t, report, Report{Records: lastSeq, Head: report.Head, Contents: 2, Unchecked: 1})

	var alone State
	for i, r := range allRecords(t, j, RecordQuery{Task: 1}) {
		equal(t, r.Event, story()[i])
		check(t, alone.Apply(r))
	}
	undone, _ := alone.Proposal(1)
	equal(t, undone.State, Undone)
	equal(t, must(j.Proposal(t.Context(), 1)), undone)
	equal(t, must(j.Task(t.Context(), "two")).State, Waiting)
	equal(t, must(j.Live(t.Context())), []TaskID{2})
	tightened := must(j.Task(t.Context(), "t1"))
	equal(t, []string{tightened.Policy.Role, tightened.Alerts[0].Anomaly}, []string{"reader", "loop"})
	equal(t, len(must(j.Proposals(t.Context(), ProposalQuery{Granted: true}))), 0)

	check(t, j.Append(2, Operator("ada"), decision(commandOf(2, 3), Denied)))
	equal(t, must(j.Verify(t.Context())).Records, lastSeq+1)
}

// This verifier follows docs/journal.md, and uses none of the package's code.
func TestTheManualDescribesTheChain(t *testing.T) {
	_, path := folderWith(t, sample())
	db := must(bbolt.Open(path, 0, &bbolt.Options{ReadOnly: true}))
	defer db.Close()
	sum := func(data []byte) string { s := sha256.Sum256(data); return hex.EncodeToString(s[:]) }
	check(t, db.View(func(tx *bbolt.Tx) error {
		records := tx.Bucket([]byte("records"))
		part := func(seq uint64, letter byte) []byte {
			k := append(binary.BigEndian.AppendUint64(nil, seq), letter)
			if nested := records.Bucket(k); nested != nil {
				return nested.Get([]byte("value"))
			}
			return records.Get(k)
		}
		head, taskHeads, listed := "", map[string]string{}, 0
		for seq := uint64(1); seq <= lastSeq; seq++ {
			var h struct {
				Task, Type, Prev, Payload, Contents string
				TaskPrev                            string `json:"task_prev"`
			}
			stored := part(seq, 'h')
			check(t, json.Unmarshal(stored[32:], &h))
			equal(t, []string{h.Prev, h.TaskPrev, h.Payload}, []string{head, taskHeads[h.Task], sum(part(seq, 'p')[1:])})
			head = sum(stored[32:])
			taskHeads[h.Task] = head
			equal(t, hex.EncodeToString(stored[:32]), head)
			equal(t, json.Valid(part(seq, 'p')[17:]), true)
			if h.Type == "proposal" {
				var p struct {
					Digest  string
					Request json.RawMessage
				}
				check(t, json.Unmarshal(part(seq, 'p')[17:], &p))
				equal(t, sum(append([]byte(h.Task+"\n"), p.Request...)), p.Digest)
			}
			if h.Contents != "" {
				equal(t, sum(part(seq, 'c')[1:]), h.Contents)
				listed += len(slices.Collect(slices.Chunk(part(seq, 'c')[17:], 32)))
			}
		}
		equal(t, listed, 3)
		return nil
	}))
}
