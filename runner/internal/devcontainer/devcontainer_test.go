package devcontainer

import (
	"os"
	"slices"
	"strings"
	"testing"
)

const sample = "// why\n{\"image\": \"example.com/a:1\", /* how */ \"runArgs\": [\"//\",],\n} // end"

func TestEveryWayOfSavingReadsAlike(t *testing.T) {
	wide := "\xff\xfe" + strings.Join(strings.Split(sample, ""), "\x00") + "\x00"
	for _, text := range []string{sample, "\ufeff" + sample, strings.ReplaceAll(sample, "\n", "\r\n"), wide} {
		if f, err := parse([]byte(text)); err != nil || f.Image != "example.com/a:1" || !slices.Equal(f.Unused, []string{"runArgs"}) {
			t.Errorf("%q gives %+v, %v", text, f, err)
		}
	}
}

func TestABadFileSaysWhy(t *testing.T) {
	for text, want := range map[string]string{
		`[]`: "not a JSON object", `{"image": 1}`: "not text", `{"image": "${localEnv:X}"}`: "variable", `{"image": "a\nb"}`: "not the name", `{`: "line 2",
	} {
		if _, err := parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v", text, err)
		}
	}
}

func TestALinkCannotLeadOutOfTheProject(t *testing.T) {
	project, outside := t.TempDir(), t.TempDir()+"/file"
	if os.WriteFile(outside, []byte(sample), 0o644) != nil || os.Symlink(outside, project+"/.devcontainer.json") != nil {
		t.Fatal("cannot make the files")
	}
	if f, err := Find(project); err == nil {
		t.Errorf("it reads %+v", f)
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(sample))
	f.Fuzz(func(t *testing.T, data []byte) {
		if file, err := parse(data); err == nil && strings.Count(file.Canonical(), "\n") > 2 {
			t.Errorf("the image %q adds lines to what is trusted", file.Image)
		}
	})
}
