package chaos

import (
	"context"
	"errors"
	"slices"
	"strings"
	"syscall"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"earmark.dev/earmark/internal/testenv"
	"earmark.dev/earmark/test/scale/rig"
)

type fault struct {
	name string
	// share is how many of each hundred faults are of this kind.
	share int
	cause func(*world)
}

func faults() []fault {
	return []fault{
		{"restart the API server", 1, (*world).restartAPIServer},
		{"freeze the leader past its Lease", 1, (*world).freezeLeader},
		{"kill the leader's pod", 1, func(w *world) { w.killReplica(w.leader(), true) }},
		{"kill a controller", 3, func(w *world) { w.killReplica(w.random.IntN(len(w.replicas)), false) }},
		{"stop the leader", 1, (*world).stopLeader},
		{"compact etcd", 3, (*world).compact},
		{"break the controllers' watches", 4, func(w *world) { w.toControllers.breakWatches("", 100) }},
		{"break agents' watches", 2, func(w *world) { w.toAgents.breakWatches("", 20) }},
		{"expire a watch", 3, func(w *world) { w.toControllers.expire(pick(w, watchedKinds())) }},
		{"delay a watch", 5, func(w *world) { w.toControllers.lag(pick(w, watchedKinds()), 1500*time.Millisecond) }},
		{"fail lists half way", 5, (*world).failLists},
		{"turn streaming lists on or off", 2, (*world).toggleStreaming},
		{"lose answers to writes", 3, func(w *world) { pick(w, []*proxy{w.toControllers, w.toAgents}).writes.left.Store(3) }},
		{"kill an agent", 5, (*world).killAgent},
		{"restart an agent", 5, (*world).restartAgent},
		{"delete a NodeFeature", 4, (*world).deleteNodeFeature},
		{"delete a FeatureSet", 2, (*world).deleteFeatureSet},
		{"roll out a vendor's NodeFeature", 2, (*world).rollOutVendor},
		{"change devices", 8, (*world).changeDevices},
		{"change feature files", 8, (*world).changeFiles},
		{"make a source unreadable or readable", 6, (*world).toggleUnreadable},
		{"replace a rule", 4, (*world).replaceRule},
		{"change a rule's value", 2, (*world).changeRuleValue},
		{"delete a rule", 2, (*world).deleteRule},
		{"break a rule", 3, (*world).breakRule},
		{"repair a rule", 3, (*world).repairRule},
		{"remove a label by hand", 6, (*world).removeLabelByHand},
		{"edit other people's keys", 6, (*world).editForeignKeys},
	}
}

// deal shuffles a hundred faults, so that even a short run meets every kind.
func (w *world) deal() []fault {
	var deck []fault
	for _, f := range faults() {
		deck = append(deck, slices.Repeat([]fault{f}, f.share)...)
	}
	w.random.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
	return deck
}

// pause lets the programs get some way, but seldom to the end, with what has just happened.
func (w *world) pause() { time.Sleep(time.Duration(w.random.IntN(200)) * time.Millisecond) }

func watchedKinds() []string {
	return append(largeKinds(), "nodefeaturerules", "noderules", "pods", "customresourcedefinitions")
}

// restartAPIServer lets the controllers meet a server that is half started. The agents could keep it from starting on a small machine.
func (w *world) restartAPIServer() {
	w.toAgents.closed.Store(true)
	defer w.toAgents.closed.Store(false)
	w.APIServer.Kill()
	w.changeDevices()
	w.compact()
	w.StartAPIServer(w.t)
}

// leader is the replica that held the Lease last, or else the first.
func (w *world) leader() (index int) {
	w.retry(func(ctx context.Context) error {
		leases, err := w.Clientset.CoordinationV1().Leases(testenv.Namespace).List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		for _, lease := range leases.Items {
			if holder := lease.Spec.HolderIdentity; holder != nil && strings.HasSuffix(*holder, w.replicas[1].pod) {
				index = 1
			}
		}
		return nil
	})
	return index
}

func (w *world) killReplica(i int, newPod bool) {
	w.replicas[i].Kill()
	w.startReplica(i, newPod)
}

func (w *world) stopLeader() {
	r := &w.replicas[w.leader()]
	r.ending = true
	r.Signal(syscall.SIGTERM)
}

// freezeLeader stops it as a paused virtual machine would. It wakes with old caches, after the other has written.
func (w *world) freezeLeader() {
	frozen := w.replicas[w.leader()]
	frozen.Signal(syscall.SIGSTOP)
	defer frozen.Signal(syscall.SIGCONT)
	w.replaceRule()
	w.changeFiles()
	time.Sleep(leaseDuration + 1500*time.Millisecond)
}

// catchUp returns a revision up to which the observer has seen every Node.
func (w *world) catchUp() int64 {
	last, err := w.etcd.Get(context.Background(), rig.NodeKeys, append(clientv3.WithLastRev(), clientv3.WithKeysOnly())...)
	testenv.Must(w.t, err)
	testenv.Eventually(w.t, func() (err error) {
		w.observer.read(func() {
			if w.observer.revision < last.Kvs[0].ModRevision {
				err = errors.New("the observer is behind")
			}
		})
		return err
	})
	return last.Header.Revision
}

func (w *world) compact() {
	if _, err := w.etcd.Compact(context.Background(), w.catchUp()); !errors.Is(err, rpctypes.ErrCompacted) {
		testenv.Must(w.t, err)
	}
}

func (w *world) failLists() {
	w.toControllers.pagedLists.left.Store(2)
	w.toControllers.streamingLists.left.Store(1)
	w.toControllers.expire(pick(w, largeKinds()))
}

func (w *world) toggleStreaming() {
	off := !w.toControllers.noStreaming.Load()
	w.toControllers.noStreaming.Store(off)
	w.toAgents.noStreaming.Store(off)
}

func (w *world) killAgent() {
	if h := w.anyHost(); h.agent != nil {
		h.agent.Stop()
		h.agent = nil
	}
}

// restartAgent brings back one that is dead, if there is one.
func (w *world) restartAgent() {
	if dead := slices.DeleteFunc(slices.Clone(w.hosts), func(h *host) bool { return h.agent != nil }); len(dead) > 0 {
		w.startAgent(pick(w, dead))
		return
	}
	h := w.anyHost()
	h.agent.Stop()
	w.startAgent(h)
}
