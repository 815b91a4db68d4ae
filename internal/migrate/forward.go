package migrate

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	earmark "earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/cluster"
	"earmark.dev/earmark/internal/impact"
	"earmark.dev/earmark/internal/policy"
	"earmark.dev/earmark/internal/report"
	"earmark.dev/earmark/internal/rule/cel"
	"earmark.dev/earmark/internal/words"
)

// Options are the user's choices, which the printed commands repeat.
type Options struct {
	// Program is how this command is started, such as "kubectl earmark".
	Program             string
	Kubeconfig, Context string
	// Namespace is Earmark's.
	Namespace, NFDNamespace, Instance string
	// Chart is the one to install, and Image Earmark's.
	Chart, Image string
}

// Note is something to know before taking the steps.
type Note struct {
	// Blocks is set if it must be dealt with first.
	Blocks bool   `json:"blocks,omitempty"`
	Text   string `json:"text"`
}

// Plan is a move in either direction.
type Plan struct {
	// NFD is nil if, on the way back, none is installed.
	NFD   *Install `json:"nfd,omitempty"`
	Nodes int      `json:"nodes"`
	// Groups is what would change on the Nodes.
	Groups []impact.Group `json:"groups"`
	Notes  []Note         `json:"notes"`
	Values Values         `json:"values,omitzero"`
	Steps  []Step         `json:"steps"`
	// Underway is set once NFD's master has stopped and the agents are installed. Steps has only those that are left.
	Underway bool `json:"underway,omitempty"`
	// Ready is set if no Node would change, and no note blocks.
	Ready bool `json:"ready"`
}

// Changing counts the Nodes that would change.
func (p *Plan) Changing() (nodes int) {
	for _, g := range p.Groups {
		if slices.ContainsFunc(g.Changes, impact.Change.Writes) {
			nodes += len(g.Nodes)
		}
	}
	return nodes
}

func (p *Plan) judge() *Plan {
	p.Ready = p.Changing() == 0 && !slices.ContainsFunc(p.Notes, func(n Note) bool { return n.Blocks })
	return p
}

// Forward plans the move from NFD to Earmark.
func Forward(ctx context.Context, clients cluster.Clients, o Options) (*Plan, error) {
	o.Namespace = cmp.Or(o.Namespace, release)
	s, err := takeSurvey(ctx, clients)
	if err != nil {
		return nil, err
	}
	install, err := choose(s.installs, o)
	if err != nil {
		return nil, err
	} else if install == nil {
		return nil, errors.New("no NFD was found: no Deployment or DaemonSet that fits the flags runs nfd-master or nfd-worker")
	}
	c, err := convert(s, install, o.Namespace)
	if err != nil {
		return nil, err
	}

	// Until there are agents, NFD's workers stand in for them, and so their namespace for Earmark's.
	c.settings.Namespace = cmp.Or(install.first(worker), install.Workloads[0]).Namespace
	writer := report.NFDWorker
	if len(earmarkWorkloads(s.workloads, o.Namespace, earmark.ComponentAgent)) > 0 {
		if c.settings.Namespace, writer = o.Namespace, report.Agent; !c.underway() {
			c.block("NFD's master is running beside Earmark's agents. Stop it now.")
		}
	}
	store, err := loadFleet(ctx, clients, c.settings)
	if err != nil {
		return nil, err
	}
	groups, err := impact.Drift(store, time.Now())
	if err != nil {
		return nil, err
	}
	c.noteFleet(store, writer)
	if c.values.Image = parseImage(o.Image); o.Image == "" && !c.underway() {
		c.note("The values name no image. Give yours with --image.")
	}
	c.noteTraps()
	plan := &Plan{NFD: install, Nodes: store.Fleet(), Groups: groups, Notes: c.notes, Values: c.values, Steps: forwardSteps(c, o), Underway: c.underway()}
	return plan.judge(), nil
}

func loadFleet(ctx context.Context, clients cluster.Clients, settings policy.Settings) (*cluster.Store, error) {
	p, err := policy.New(settings)
	if err != nil {
		return nil, err
	}
	language := cel.New()
	store := cluster.NewStore(p)
	return store, store.Load(ctx, clients, language, "")
}

// unreported lists the Nodes that have no NodeFeature from that kind of writer in a namespace.
func unreported(store *cluster.Store, writer report.Writer, namespace string) []string {
	objects, _ := store.NodeFeatures()
	reported := map[string]bool{}
	for _, o := range objects {
		if o.Writer == writer && o.Namespace == namespace {
			reported[o.Node] = true
		}
	}
	return slices.DeleteFunc(store.Names(labels.Everything()), func(name string) bool { return reported[name] })
}

func (c *conversion) noteFleet(store *cluster.Store, writer report.Writer) {
	for _, o := range store.Rules().All {
		for _, p := range o.Problems {
			if !p.Warning {
				c.note("%s %s has a fault at %s, so its outputs would be held. earmark validate says more.", o.Kind, o.Name, p.Path)
			}
		}
	}
	silent := unreported(store, writer, c.settings.Namespace)
	if len(silent) == 0 {
		return
	}
	c.note("No features are reported for %s, so nothing can be told about %s.", words.Count(len(silent), "Node"), words.Some(silent, 3))
	if writer == report.NFDWorker && slices.ContainsFunc(silent, func(name string) bool { return len(store.Node(name).Expand().Spec.Taints) > 0 }) {
		c.values.Worker.TolerateAllTaints = new(false)
		c.note("Taints keep NFD's worker off some of them, and the values keep the agent off too. Remove worker.tolerateAllTaints to label them, and so that no taint evicts the agent.")
	}
}

// parseImage splits REPOSITORY[:TAG][@DIGEST]. A colon before the last slash is a registry's port.
func parseImage(reference string) (image Image) {
	name, digest, _ := strings.Cut(reference, "@")
	registry, last := path.Split(name)
	last, image.Tag, _ = strings.Cut(last, ":")
	image.Repository, image.Digest = registry+last, digest
	return image
}
