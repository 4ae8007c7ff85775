package cache

import (
	"archive/tar"
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Pack writes a folder of a stage as a tar stream. It runs in a guest, once the
// task's processes have ended. Merged, lower and upper name the folder in the
// stage and in its two layers.
//
// A file that is still the snapshot's goes as a hard link with no content. What
// cannot be read, and what is no file, link or folder, is left out.
func Pack(out io.Writer, merged, lower, upper string) error {
	buffered := bufio.NewWriterSize(out, 256<<10)
	archive := tar.NewWriter(buffered)
	err := filepath.WalkDir(merged, func(full string, entry fs.DirEntry, err error) error {
		if err != nil || full == merged {
			return nil //nolint:nilerr // a cache may lack anything
		}
		name := full[len(merged)+1:]
		info, err := entry.Info()
		if err != nil {
			return err
		}
		header := &tar.Header{Name: name, Mode: int64(info.Mode().Perm()), ModTime: info.ModTime(), Format: tar.FormatPAX}
		switch {
		case info.IsDir():
			header.Typeflag = tar.TypeDir
		case info.Mode().Type() != fs.ModeSymlink && !info.Mode().IsRegular():
			return nil
		case isUntouched(info, filepath.Join(lower, name), filepath.Join(upper, name)):
			header.Typeflag, header.Linkname = tar.TypeLink, name
		case info.Mode().IsRegular():
			header.Typeflag, header.Size = tar.TypeReg, info.Size()
			return packFile(archive, header, full)
		default:
			header.Typeflag = tar.TypeSymlink
			header.Linkname, err = os.Readlink(full)
		}
		return errors.Join(err, archive.WriteHeader(header))
	})
	return errors.Join(err, archive.Close(), buffered.Flush())
}

// isUntouched compares as well, since a renamed folder shows files that neither layer has at their path.
func isUntouched(merged fs.FileInfo, lower, upper string) bool {
	if _, err := os.Lstat(upper); err == nil {
		return false
	}
	old, err := os.Lstat(lower)
	return err == nil && old.Mode() == merged.Mode() && old.Size() == merged.Size() && old.ModTime().Equal(merged.ModTime())
}

func packFile(archive *tar.Writer, header *tar.Header, name string) error {
	f, err := os.Open(name)
	if err != nil {
		return nil // a cache may lack anything
	}
	defer f.Close()
	if err = archive.WriteHeader(header); err == nil {
		_, err = io.Copy(archive, f)
	}
	return err
}
