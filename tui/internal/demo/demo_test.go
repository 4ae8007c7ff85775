package demo

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestProjectIsACleanRepositoryWithAFailingTest(t *testing.T) {
	elsewhere := filepath.Join(t.TempDir(), "elsewhere")
	dir, err := NewProject(t.Context(), t.TempDir(), append(os.Environ(), "GIT_DIR="+elsewhere))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(elsewhere); err == nil {
		t.Error("git followed the operator's GIT_DIR")
	}
	if out, err := exec.Command("git", "-C", dir, "status", "--short", "--ignored", "--branch").CombinedOutput(); err != nil || string(out) != "## main\n!! .env\n" {
		t.Errorf("git status: %q, %v", out, err)
	}
	test := exec.Command("sh", "test.sh")
	test.Dir = dir
	if out, err := test.CombinedOutput(); err == nil || !strings.Contains(string(out), "FAIL: got 'Good mroning, Ada.'") {
		t.Errorf("the project's test: %q, %v", out, err)
	}
}

func TestNothingIsLeftWithoutGit(t *testing.T) {
	parent := t.TempDir()
	t.Setenv("PATH", "")
	if _, err := NewProject(t.Context(), parent, nil); err == nil || !strings.Contains(err.Error(), "git") {
		t.Errorf("got %v", err)
	}
	if left, _ := os.ReadDir(parent); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}
