// Package agent is the program that runs on every node: it joins discovery to the publisher.
package agent

import (
	"context"
	"errors"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/klog/v2"

	"earmark.dev/earmark/internal/agent/discover"
	"earmark.dev/earmark/internal/agent/publish"
	"earmark.dev/earmark/internal/daemon"
)

// Program is the name of the binary.
const Program = "earmark-agent"

// oneshotLimit is how long -oneshot tries to reach the cluster.
const oneshotLimit = 2 * time.Minute

// Run is the program. It returns when ctx ends, or for a fault in its settings, but never for one of the cluster.
func Run(ctx context.Context, args []string, out io.Writer) error {
	s, err := parse(args, out)
	if err != nil {
		return err
	}
	watcher := newObserver(s.host.Node)
	var publisher *publish.Publisher
	if !s.config.Core.NoPublish {
		if publisher, err = s.newPublisher(watcher.wrote); err != nil {
			return err
		}
	}
	discoverer := discover.New(s.host, s.config)
	if s.oneshot {
		result := discoverer.Once(ctx)
		watcher.discovered(result)
		if publisher == nil {
			return nil
		}
		ctx, cancel := context.WithTimeout(ctx, oneshotLimit)
		defer cancel()
		return publisher.Publish(ctx, result.Report)
	}

	var discovered atomic.Bool
	ready := func() error {
		switch {
		case !discovered.Load():
			return errors.New("still discovering")
		case publisher != nil:
			return publisher.Ready()
		}
		return nil
	}
	if err := s.Serve(ctx, daemon.Endpoints{Metrics: watcher.registry, Healthy: discoverer.Healthy, Ready: ready}); err != nil {
		return err
	}
	var publishing sync.WaitGroup
	defer publishing.Wait()
	if publisher != nil {
		publishing.Go(func() { publisher.Run(ctx) })
	}
	klog.InfoS("Started", "node", s.host.Node, "hostRoot", s.host.Root, "publishing", publisher != nil)
	discoverer.Run(ctx, func(result discover.Result) {
		if publisher != nil {
			publisher.Set(result.Report)
		}
		watcher.discovered(result)
		discovered.Store(true)
	})
	return nil
}

func (s *settings) newPublisher(onWrite func(error)) (*publish.Publisher, error) {
	if s.host.Node == "" {
		return nil, errors.New("set NODE_NAME to the name of this machine's Node, or use -no-publish")
	}
	restConfig, err := s.RESTConfig()
	if err != nil {
		return nil, err
	}
	namespace, err := daemon.Namespace()
	if err != nil {
		return nil, err
	}
	client, err := publish.NewClient(restConfig, nil)
	if err != nil {
		return nil, err
	}
	return publish.New(client, publish.Options{
		Node: s.host.Node, Namespace: namespace, Form: s.config.Core.PublishForm, Owners: s.config.Core.OwnerRefs,
		PodName: os.Getenv("POD_NAME"), PodUID: os.Getenv("POD_UID"), OnWrite: onWrite,
	}), nil
}
