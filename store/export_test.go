package store

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"filippo.io/age"
	"filippo.io/age/armor"
)

func exportOf(t *testing.T, j *Journal, task TaskID) []byte {
	t.Helper()
	var out bytes.Buffer
	check(t, Export(t.Context(), &out, j, task))
	return out.Bytes()
}

func importOf(t *testing.T, export []byte) *Journal {
	t.Helper()
	j, err := OpenExport(t.Context(), bytes.NewReader(export), Identities{})
	check(t, err)
	t.Cleanup(func() { j.Close() })
	return j
}

func verifyExport(from io.Reader, with Identities) (Report, error) {
	j, err := OpenExport(context.Background(), from, with)
	if err != nil {
		return Report{}, err
	}
	defer j.Close()
	return j.Verify(context.Background())
}

func TestAnExportHasItsTaskWholeAndNothingElse(t *testing.T) {
	j, ctx := openIn(t, t.TempDir()), t.Context()
	policy, large, foreign := []byte("the policy"), noise(insideLimit+dataLine+1), []byte("another task's file")
	theirs := put(t, j, foreign)
	check(t, j.Append(1, Operator("bob"), named("hush"), Called{Input: theirs}))
	// That a task prints a digest gets it no content.
	check(t, j.Append(2, BySupervisor, Created{Setup{Name: "fix", Command: Words{theirs.String()}, Policy: Policy{Digest: put(t, j, policy)}}}))
	check(t, j.Append(1, ByTask, slices.Repeat([]Event{Notice{"hush"}}, stride)...))
	p := changeOf(2, 1, File{Path: "a", Before: Entry{Content: put(t, j, nil)}, After: Entry{Content: put(t, j, large)}})
	check(t, j.Append(2, ByTask, p, Called{Input: Sum(large)}))
	check(t, j.Append(1, ByTask, Notice{"hush"}))

	export := exportOf(t, j, 2)
	for _, word := range []string{"hush", "bob", `"t1"`} {
		equal(t, bytes.Contains(export[:bytes.Index(export, []byte("\ndata "))], []byte(word)), false)
	}
	carried := importOf(t, export)
	records := allRecords(t, j, RecordQuery{Task: 2})
	equal(t, allRecords(t, carried, RecordQuery{}), records)
	equal(t, must(carried.Tasks(ctx)), []Task{must(j.Task(ctx, "fix"))})
	equal(t, must(carried.Proposal(ctx, 1)), must(j.Proposal(ctx, 1)))
	for _, data := range [][]byte{policy, large, {}} {
		equal(t, bytes.Equal(must(ReadContent(ctx, carried, Sum(data))), data), true)
	}
	_, err := carried.Content(ctx, theirs)
	equal(t, errors.Is(err, ErrNotFound), true)
	report := must(carried.Audit(ctx, AuditQuery{Head: records[1].Hash}))
	equal(t, report, Report{Records: 3, Head: records[2].Hash, Contents: 3, Key: j.Key(), Task: 2, Exported: report.Exported})
	_, err = carried.Audit(ctx, AuditQuery{Head: must(j.Verify(ctx)).Head})
	wantDamage(t, err, 0, "no record of t2")
	equal(t, carried.Append(2, ByTask, Notice{}), errReadOnly)

	equal(t, allRecords(t, importOf(t, exportOf(t, j, 0)), RecordQuery{}), allRecords(t, j, RecordQuery{}))
	equal(t, must(importOf(t, exportOf(t, openIn(t, t.TempDir()), 0)).Verify(ctx)).Records, 0)
	must(importOf(t, slices.Concat([]byte(byteOrderMark), bytes.ReplaceAll(export, []byte("\n"), []byte("\r\n")))).Verify(ctx))
}

// TestAnyAlteredExportIsCaught flips a seeded bit of each line, and drops,
// repeats, moves and cuts at a line.
func TestAnyAlteredExportIsCaught(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 8))
	for _, c := range []struct {
		export []byte
		oneIn  int
	}{{freshSample(t).one, 1}, {freshSample(t).all, 25}} {
		lines := slices.Collect(bytes.Lines(c.export))
		for i, line := range lines {
			if i > 3 && i < len(lines)-2 && random.IntN(c.oneIn) != 0 {
				continue
			}
			before, after := bytes.Join(lines[:i], nil), bytes.Join(lines[i+1:], nil)
			alterations := [][]byte{slices.Concat(before, after), slices.Concat(before, line, line, after), slices.Concat(before, line[:len(line)/2])}
			if i < len(lines)-1 {
				alterations = append(alterations, slices.Concat(before, after, line))
			}
			for _, altered := range [][]byte{slices.Concat(before, flipped(line, random.IntN(8*len(line))), after), alterations[random.IntN(len(alterations))]} {
				_, err := verifyExport(bytes.NewReader(altered), Identities{})
				if _, damaged := errors.AsType[*DamageError](err); !damaged && (i > 0 || !errors.Is(err, errNewer)) {
					t.Errorf("line %d, %.20q: %v", i+1, line, err)
				}
			}
		}
	}
}

func TestADamagedExportNamesTheRecordAndGivesThoseBefore(t *testing.T) {
	lines := slices.Collect(strings.Lines(string(freshSample(t).all)))
	at := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, `{"seq":4,`) })
	with := func(count int, others ...string) string {
		return strings.Join(slices.Concat(lines[:at], others, lines[at+count:]), "")
	}
	for _, c := range []struct{ export, cause string }{
		{with(2), "is missing or was moved"},
		{with(4, lines[at+2], lines[at+3], lines[at], lines[at+1]), "is missing or was moved"},
		{with(1, strings.Replace(lines[at], "ada", "eve", 1)), "header does not match"},
		{with(2, lines[at], strings.Replace(lines[at+1], "true", "false", 1)), "payload does not match"},
		{with(2, lines[at], "pruned\n"), "was not pruned"},
		{strings.Join(lines[:at+1], ""), "cut short"},
		{with(1, strings.Repeat("x", 1<<20)), "too long"},
	} {
		j := importOf(t, []byte(c.export))
		equal(t, len(must(j.Records(t.Context(), RecordQuery{}))), 3)
		_, err := j.Records(t.Context(), RecordQuery{After: 3})
		wantDamage(t, err, 4, c.cause)
	}

	var hollow strings.Builder
	for line := range strings.Lines(string(freshSample(t).one)) {
		if strings.HasPrefix(line, "payload ") && !strings.Contains(line, `"project":"/p","digest"`) && !strings.Contains(line, `"tools"`) {
			line = "pruned\n"
		}
		hollow.WriteString(line)
	}
	if _, err := verifyExport(strings.NewReader(hollow.String()), Identities{}); err == nil {
		t.Error("a task passed for pruned")
	}
	if _, err := verifyExport(strings.NewReader("agentgate export 2\n"), Identities{}); !errors.Is(err, errNewer) {
		t.Errorf("a newer export: %v", err)
	}
}

func TestAnEncryptedExportOpensForItsRecipientAlone(t *testing.T) {
	ours, theirs := must(age.GenerateX25519Identity()), must(age.GenerateX25519Identity())
	var to Recipients
	var right, wrong Identities
	check(t, errors.Join(to.Add("# audit\n"+ours.Recipient().String()), right.Add(ours.String()), wrong.Add(theirs.String())))
	if to.Add(ours.String()) == nil || right.Add("") == nil {
		t.Error("what is not a key was taken")
	}
	var sealed, armoured bytes.Buffer
	text := armor.NewWriter(&armoured)
	w := must(to.Encrypt(io.MultiWriter(&sealed, text)))
	must(w.Write(freshSample(t).all))
	check(t, errors.Join(w.Close(), text.Close()))

	must(verifyExport(bytes.NewReader(sealed.Bytes()), right))
	must(verifyExport(&armoured, right))
	for _, with := range []Identities{{}, wrong} {
		_, err := verifyExport(bytes.NewReader(sealed.Bytes()), with)
		equal(t, errors.Is(err, ErrNoIdentity), true)
	}
	for _, damaged := range [][]byte{sealed.Bytes()[:30], sealed.Bytes()[:sealed.Len()-1], flipped(sealed.Bytes(), 8*(sealed.Len()-99))} {
		if _, err := verifyExport(bytes.NewReader(damaged), right); !errors.As(err, new(*DamageError)) {
			t.Errorf("%d bytes: %v", len(damaged), err)
		}
	}
}

func TestAPayloadIsBounded(t *testing.T) {
	commas := bytes.Repeat([]byte(","), maxValues+1)
	equal(t, withinLimits(commas), false)
	equal(t, withinLimits(slices.Concat([]byte(`"\"`), commas, []byte(`"`))), true)
}

func FuzzOpenExport(f *testing.F) {
	f.Add(frozenSample().one)
	f.Add([]byte(ageMagic))
	f.Fuzz(func(t *testing.T, data []byte) {
		_, err := verifyExport(bytes.NewReader(data), Identities{})
		if err != nil && !errors.As(err, new(*DamageError)) && !errors.Is(err, errNewer) && !errors.Is(err, ErrNoIdentity) {
			t.Fatal(err)
		}
	})
}
