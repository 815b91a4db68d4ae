package local

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"github.com/fsnotify/fsnotify"
	"k8s.io/klog/v2"
)

// pollInterval applies without inotify, whose instances often run out on a busy node.
const pollInterval = 500 * time.Millisecond

// Watch calls changed once it is watching, and then whenever the folder at path may have changed, until ctx ends.
// The folder may appear later, or be replaced.
func Watch(ctx context.Context, path string, changed func()) {
	err := notify(ctx, path, changed)
	if err == nil {
		return
	}
	klog.FromContext(ctx).Error(err, "Cannot watch a folder, so polling it", "path", path, "interval", pollInterval)
	for tick := time.Tick(pollInterval); ; changed() {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
	}
}

func notify(ctx context.Context, path string, changed func()) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	chain := []string{path}
	for chain[0] != filepath.Dir(chain[0]) {
		chain = slices.Insert(chain, 0, filepath.Dir(chain[0]))
	}
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return err
	}
	defer watcher.Close()
	for {
		// From the top down, so that a folder created meanwhile is either found or reported.
		for _, dir := range chain {
			if err := watcher.Add(dir); err != nil && dir == path && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
		changed()
		for moved := false; !moved; {
			select {
			case <-ctx.Done():
				return nil
			case err := <-watcher.Errors:
				klog.FromContext(ctx).V(1).Info("Events were lost, so reading the folder again", "path", path, "err", err)
				moved = true
			case event := <-watcher.Events:
				name := filepath.Clean(event.Name)
				if moved = slices.Contains(chain, name); filepath.Dir(name) == path {
					changed()
				}
			}
		}
	}
}
