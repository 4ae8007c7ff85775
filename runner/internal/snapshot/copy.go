package snapshot

import (
	"context"
	"errors"

	"golang.org/x/sys/unix"

	"agentgate/runner/internal/crash"
)

// leaf builds a file or a link.
func (b *builder) leaf(s site) (err error) {
	crash.At("snapshot.file")
	if same(s.want, s.donor) && unix.Linkat(s.shared.at, s.shared.name, s.to.at, s.to.name, 0) == nil {
		return nil
	}
	if s.want.ctime == lentVersion && unix.Linkat(s.from.at, s.from.name, s.to.at, s.to.name, 0) == nil {
		return nil
	}
	switch {
	case s.want.isLink():
		err = b.copyLink(s)
	case s.want.isMade():
		err = create(s, func(to int) error { return writeAll(to, s.want.content) })
	default:
		err = b.copyFile(s)
	}
	if err != nil {
		return err
	}
	return b.finish(s)
}

func (b *builder) copyLink(s site) error {
	var target [unix.PathMax]byte
	var st unix.Stat_t
	size, err := unix.Readlinkat(s.from.at, s.from.name, target[:])
	if err == nil {
		err = unix.Fstatat(s.from.at, s.from.name, &st, unix.AT_SYMLINK_NOFOLLOW)
	}
	if vanished(err) || denied(err) || errors.Is(err, unix.EINVAL) {
		return errVanished
	} else if err != nil {
		return err
	}
	b.verify(s, &st)
	return unix.Symlinkat(string(target[:size]), s.to.at, s.to.name)
}

func (b *builder) copyFile(s site) error {
	from, err := openAt(s.from.at, s.from.name, unix.O_RDONLY, 0)
	if vanished(err) || denied(err) {
		return errVanished
	} else if err != nil {
		return err
	}
	defer unix.Close(from)
	var st unix.Stat_t
	if err := unix.Fstat(from, &st); err != nil {
		return err
	}
	if !stampOf(&st).isFile() {
		return errVanished
	}
	if err := b.copyContent(s, from, &st); err != nil {
		return err
	}
	if err := unix.Fstat(from, &st); err != nil {
		return err
	}
	b.verify(s, &st)
	return nil
}

// verify notes a source that, once read, is not the version that was scanned.
func (b *builder) verify(s site, st *unix.Stat_t) {
	if stampOf(st) != s.want.stamp && s.want.ctime != lentVersion {
		s.want.ctime = -1
		b.disturb(s.path)
	}
}

// create makes a file that its owner can read, without setuid and its kin.
func create(s site, write func(fd int) error) error {
	to, err := openAt(s.to.at, s.to.name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(write(to), unix.Fchmod(to, s.want.mode&0o777|0o400), unix.Close(to))
}

// copyBytes stops at size, so a file that grows cannot keep it going.
func (b *builder) copyBytes(to, from int, size int64) error {
	buffer := make([]byte, min(size, 256<<10))
	for size > 0 && !b.stopped() {
		read, err := unix.Read(from, buffer[:min(size, int64(len(buffer)))])
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if err != nil || read == 0 {
			return err
		}
		if err := writeAll(to, buffer[:read]); err != nil {
			return err
		}
		size -= int64(read)
	}
	return context.Cause(b.ctx)
}

func writeAll(fd int, data []byte) error {
	for len(data) > 0 {
		written, err := unix.Write(fd, data)
		if err != nil && !errors.Is(err, unix.EINTR) {
			return err
		}
		data = data[max(written, 0):]
	}
	return nil
}
