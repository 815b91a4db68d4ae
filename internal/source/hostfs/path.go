package hostfs

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	maxLinks = 40 // as in Linux
	// MaxFileSize is far above any file that discovery reads, and bounds the damage of a link to a device.
	MaxFileSize = 16 << 20
)

// place is a path on the host. Under a root it holds no symbolic link; with no root, the kernel follows them.
type place struct {
	root, path string
	// plain holds the directories that this reading has found not to be links. Thousands of devices share a few.
	plain map[string]bool
}

func (p place) String() string { return p.root + p.path }

// resolve follows name from p as if the root were "/". Unlike os.Root it accepts absolute links, and it starts from
// a resolved directory. Without followLast it does not look at the last part, which may be missing or a link.
func (p place) resolve(name string, followLast bool) (place, error) {
	var target [unix.PathMax]byte
	for links := 0; name != ""; {
		if p.root == "" {
			return place{path: p.path + "/" + name}, nil
		}
		var part string
		part, name, _ = strings.Cut(name, "/")
		switch part {
		case "", ".":
			continue
		case "..":
			p.path = p.path[:max(0, strings.LastIndexByte(p.path, '/'))]
			continue
		}
		next := place{p.root, p.path + "/" + part, p.plain}
		if name == "" && !followLast || name != "" && p.plain[next.path] {
			p = next
			continue
		}
		n, err := retry(func() (int, error) { return unix.Readlink(next.String(), target[:]) })
		if errors.Is(err, unix.EINVAL) {
			if p = next; name != "" {
				p.plain[p.path] = true
			}
			continue
		}
		if links++; err == nil && links > maxLinks {
			err = unix.ELOOP
		}
		if err != nil {
			return place{}, &fs.PathError{Op: "open", Path: path.Join(next.String(), name), Err: err}
		}
		link := string(target[:n])
		if p.path == "" && link == next.path {
			// ROOT/proc -> /proc could only be a loop inside the root. It lends the root our own directory.
			p = place{path: link}
			continue
		}
		if path.IsAbs(link) {
			p.path = ""
		}
		name = strings.TrimSuffix(link+"/"+name, "/")
	}
	return p, nil
}

func (p place) open(name string, followLast bool) (fd int, path string, err error) {
	file, err := p.resolve(name, followLast)
	if err != nil {
		return 0, "", err
	}
	// O_NONBLOCK, so that a pipe in a file's place cannot hang discovery.
	path, flags := file.String(), unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NONBLOCK
	if !followLast {
		flags |= unix.O_NOFOLLOW
	}
	if fd, err = retry(func() (int, error) { return unix.Open(path, flags, 0) }); err != nil {
		return 0, "", &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return fd, path, nil
}

// read uses bare system calls: os.ReadFile makes twice as many, and a scan reads thousands of tiny files.
func (p place) read(name string) ([]byte, error) {
	// Few files are links, so trying is cheaper than asking.
	fd, path, err := p.open(name, false)
	if errors.Is(err, unix.ELOOP) {
		fd, path, err = p.open(name, true)
	}
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)

	var content bytes.Buffer
	for {
		content.Grow(64)
		free := content.AvailableBuffer()
		n, err := retry(func() (int, error) { return unix.Read(fd, free[:cap(free)]) })
		if err == nil && content.Len()+n > MaxFileSize {
			err = unix.EFBIG
		}
		if err != nil {
			return nil, &fs.PathError{Op: "read", Path: path, Err: err}
		}
		if n == 0 {
			return content.Bytes(), nil
		}
		content.Write(free[:n])
	}
}

// list returns at most limit names in order, or all if limit is 0.
func (p place) list(limit int) ([]string, error) {
	dir, err := os.OpenFile(p.String(), os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(limit)
	slices.Sort(names)
	return names, err
}

// find resolves name and checks that it exists.
func (p place) find(name string) (place, error) {
	found, err := p.resolve(name, true)
	if err == nil && found.root == "" {
		_, err = os.Stat(found.String())
	}
	return found, err
}

func retry(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); !errors.Is(err, unix.EINTR) {
			return n, err
		}
	}
}
