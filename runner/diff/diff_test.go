package diff_test

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"agentgate/runner/diff"
	"agentgate/store"
)

func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// text draws a short file of few distinct lines, with awkward bytes and ends.
func text() *rapid.Generator[[]byte] {
	line := rapid.SampledFrom([]string{"a\n", "b\n", "c\n", "\n", "}\n", "\tx\n", "a\r\n", "caf\xe9\n", "\xef\xbb\xbfa\n", "-- a\n", "\\ b\n", "z"})
	return rapid.Map(rapid.SliceOfN(line, 0, 60), func(lines []string) []byte { return []byte(strings.Join(lines, "")) })
}

// edited draws base with a few runs of lines replaced.
func edited(t *rapid.T, base []byte, line *rapid.Generator[[]byte]) []byte {
	lines := diff.Lines(base)
	for range rapid.IntRange(0, 4).Draw(t, "edits") {
		at := rapid.IntRange(0, 1<<16).Draw(t, "at") * 7919 % (len(lines) + 1)
		end := min(len(lines), at+rapid.IntRange(0, 2).Draw(t, "removed"))
		lines = slices.Replace(lines, at, end, rapid.SliceOfN(line, 0, 2).Draw(t, "added")...)
	}
	return bytes.Join(lines, nil)
}

func anyLine() *rapid.Generator[[]byte] {
	return rapid.SampledFrom([][]byte{[]byte("a\n"), []byte("new\n"), []byte("\n"), []byte("\xff\r\n"), []byte("end")})
}

func all(hunks []store.Hunk) (picked []int) {
	for i := range hunks {
		picked = append(picked, i+1)
	}
	return picked
}

func numbered(n int, line func(i int) string) []byte {
	var out []byte
	for i := range n {
		out = append(out, line(i)...)
	}
	return out
}

func TestHunksAreExactAndApart(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before := text().Draw(t, "before")
		for _, after := range [][]byte{text().Draw(t, "after"), edited(t, before, anyLine())} {
			hunks := diff.Hunks(before, after)
			if got := diff.Select(before, after, hunks, all(hunks)); !bytes.Equal(got, after) {
				t.Fatalf("every hunk gives %q, want %q", got, after)
			}
			if got := diff.Select(before, after, hunks, nil); !bytes.Equal(got, before) {
				t.Fatalf("no hunk gives %q, want %q", got, before)
			}
			end := -100
			for _, hunk := range hunks {
				for i, edit := range hunk {
					if gap := edit.Old - end; gap < 1 || (i == 0) != (gap > 2*diff.Context) {
						t.Fatalf("%d lines lie before %v in %v", gap, edit, hunks)
					}
					end = edit.OldEnd
				}
			}
		}
	})
}

func FuzzHunks(f *testing.F) {
	f.Add([]byte("caf\xe9\nb\n"), []byte("caf\xe9\nc"))
	f.Fuzz(func(t *testing.T, before, after []byte) {
		hunks := diff.Hunks(before, after)
		if got := diff.Select(before, after, hunks, all(hunks)); !bytes.Equal(got, after) {
			t.Fatalf("every hunk gives %q, want %q", got, after)
		}
	})
}

func TestSelectKeepsEveryOtherByte(t *testing.T) {
	const middle = "1\r\n2\r\n3\r\n4\r\n5\r\n6\r\n7\r\n"
	before, after := []byte("\xef\xbb\xbfcaf\xe9\r\na\r\n"+middle+"z"), []byte("\xef\xbb\xbfcaf\xe9\r\nA\r\n"+middle+"Z")
	for n, want := range map[int]string{1: "\xef\xbb\xbfcaf\xe9\r\nA\r\n" + middle + "z", 2: "\xef\xbb\xbfcaf\xe9\r\na\r\n" + middle + "Z"} {
		if got := diff.Select(before, after, diff.Hunks(before, after), []int{n}); string(got) != want {
			t.Errorf("hunk %d gives %q, want %q", n, got, want)
		}
	}
}

func TestEditsSlideToTheirNaturalPlace(t *testing.T) {
	for name, c := range map[string]struct {
		before, after string
		want          store.Edit
	}{
		"a function keeps its comment": {"x\n\n/*\n * b\n */\n", "x\n\n/*\n * a\n */\n\n/*\n * b\n */\n", store.Edit{Old: 2, OldEnd: 2, New: 2, NewEnd: 6}},
		"a block keeps its braces":     {"[\n\t{\n\t\tb\n\t},\n]\n", "[\n\t{\n\t\ta\n\t},\n\t{\n\t\tb\n\t},\n]\n", store.Edit{Old: 1, OldEnd: 1, New: 1, NewEnd: 4}},
		"a replacement stays together": {"a\na\na\n", "a\nb\na\n", store.Edit{Old: 1, OldEnd: 2, New: 1, NewEnd: 2}},
		"a repeat goes last":           {"a\n", "a\na\n", store.Edit{Old: 1, OldEnd: 1, New: 1, NewEnd: 2}},
	} {
		if got := diff.Hunks([]byte(c.before), []byte(c.after)); !reflect.DeepEqual(got, []store.Hunk{{c.want}}) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

type largeCase struct {
	before, after []byte
	// most bounds the lines that are added and removed.
	most int
}

func largeCases() map[string]largeCase {
	random := rand.New(rand.NewPCG(1, 2))
	from := func(n, distinct int) []byte {
		return numbered(n, func(int) string { return fmt.Sprintln(random.IntN(distinct)) })
	}
	everySeventh := func(other func(i int) int) []byte {
		return numbered(70000, func(i int) string {
			if i%7 == 0 {
				i = other(i)
			}
			return fmt.Sprintln(i)
		})
	}
	distinct := everySeventh(func(i int) int { return i })
	few, more := from(10000, 300), from(10000, 300)
	same := bytes.Repeat([]byte("0\n"), 5000)
	return map[string]largeCase{
		"edited":     {distinct, everySeventh(func(i int) int { return -i - 1 }), 20000},
		"exchanged":  {distinct, everySeventh(func(i int) int { return (i + 35000) % 70000 }), 20000},
		"rewritten":  {distinct, numbered(70000, func(i int) string { return fmt.Sprintln("x", i) }), 140000},
		"repetitive": {slices.Concat([]byte("1\n"), few, more, []byte("1\n")), slices.Concat([]byte("2\n"), few, from(3000, 300), more, []byte("2\n")), 3004},
		"one moved":  {slices.Concat([]byte("x\n"), same), slices.Concat(same, []byte("x\n")), 4},
		"unrelated":  {from(3000, 300), from(3000, 300), 6000},
	}
}

func TestLargeDiffsAreExactAndSmall(t *testing.T) {
	for name, c := range largeCases() {
		hunks := diff.Hunks(c.before, c.after)
		if !bytes.Equal(diff.Select(c.before, c.after, hunks, all(hunks)), c.after) {
			t.Errorf("%s: the hunks do not give the new file", name)
		}
		if added, removed := (store.File{Hunks: hunks}).Counts(); added+removed > c.most {
			t.Errorf("%s: +%d -%d, want at most %d in all", name, added, removed, c.most)
		}
	}
}

func BenchmarkHunks(b *testing.B) {
	cases := largeCases()
	random := rand.New(rand.NewPCG(1, 2))
	noise := func(distinct int) []byte {
		return numbered(1<<20, func(int) string { return fmt.Sprintln(random.IntN(distinct)) })
	}
	cases["a million coin tosses"] = largeCase{before: noise(2), after: noise(2)}
	cases["a million shuffled"] = largeCase{before: noise(1 << 18), after: noise(1 << 18)}
	for name, c := range cases {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				diff.Hunks(c.before, c.after)
			}
		})
	}
}

func TestIsText(t *testing.T) {
	for data, want := range map[string]bool{
		"": true, "caf\xe9\n": true, "\xef\xbb\xbfa\r\n": true, "\x1b[2J": true,
		"\xff\xfe\x2d\x4e": false, "\xfe\xff\x4e\x2d": false, "a\x00b\x00": false, strings.Repeat("a", 9000) + "\x00": false,
	} {
		if got := diff.IsText([]byte(data)); got != want {
			t.Errorf("IsText(%.20q) = %v", data, got)
		}
	}
}
