package main

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"testing"
)

func TestArchiveIsCurrent(t *testing.T) {
	want, err := gather()
	if err != nil {
		t.Fatal(err)
	}
	archive, err := zip.OpenReader("../lexers.zip")
	if err != nil {
		t.Fatal(err)
	}
	defer archive.Close()
	if len(archive.File) != len(want) {
		t.Errorf("lexers.zip has %d files and chroma gives %d: run go generate", len(archive.File), len(want))
	}
	for name, data := range want {
		if got, err := fs.ReadFile(archive, name); err != nil || !bytes.Equal(got, data) {
			t.Errorf("%s differs from chroma's (%v): run go generate", name, err)
		}
	}
	notice, err := os.ReadFile("../lexers.LICENSE")
	if err != nil || len(notice) == 0 || !bytes.HasPrefix(want["COPYING"], notice) {
		t.Errorf("lexers.LICENSE is not the start of chroma's COPYING (%v)", err)
	}
}
