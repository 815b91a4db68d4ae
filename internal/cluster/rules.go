package cluster

import (
	"context"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	earmark "earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/decide"
	"earmark.dev/earmark/internal/ledger"
	"earmark.dev/earmark/internal/mirror"
	"earmark.dev/earmark/internal/rule"
	"earmark.dev/earmark/internal/wake"
)

// RuleObject is a NodeFeatureRule or a NodeRule.
type RuleObject struct {
	decide.RuleObject
	UID        types.UID
	Generation int64
	// Status is as it was when the rules were read.
	Status earmark.RuleStatus
}

// APIKind is the object's kind.
func (o RuleObject) APIKind() Kind {
	if o.Kind == rule.NodeRule {
		return NodeRule
	}
	return NodeFeatureRule
}

// Rules is the rules of both kinds at one moment.
type Rules struct {
	*decide.Rules
	All  []RuleObject
	CRDs map[Kind]CRD
}

// wireRule reads both kinds, as a NodeRule has all the fields of a NodeFeatureRule.
type wireRule struct {
	mirror.Meta `json:"metadata"`
	Spec        wireSpec           `json:"spec"`
	Status      earmark.RuleStatus `json:"status"`
}

type wireSpec struct{ earmark.NodeRuleSpec }

// UnmarshalJSON skips a taint's timeAdded. It is not used, and the schema lets through times that Go cannot parse.
func (s *wireSpec) UnmarshalJSON(text []byte) error {
	return json.Unmarshal(text, &s.NodeRuleSpec, json.WithUnmarshalers(json.UnmarshalFunc(func([]byte, *metav1.Time) error { return nil })))
}

// ReadRules reads all rules as they are now, and compiles those that previous, which may be nil, lacks.
//
// Rules are read afresh at each change, and not patched together from two watches. So a label that moves from one kind
// to the other cannot fall between them, and rules that went with their CRD are never taken as deleted.
func (c Clients) ReadRules(ctx context.Context, lang rule.Language, previous *Rules) (*Rules, error) {
	kinds := []Kind{NodeFeatureRule, NodeRule}
	lists, crds := make([][]*wireRule, len(kinds)), make([]CRD, len(kinds))
	group, ctx := errgroup.WithContext(ctx)
	for i, k := range kinds {
		group.Go(func() (err error) {
			lists[i], crds[i], err = c.readRulesOf(ctx, k)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}

	compiled := map[types.UID]RuleObject{}
	if previous != nil {
		for _, o := range previous.All {
			compiled[o.UID] = o
		}
	}
	var all []RuleObject
	for i, kind := range []rule.Kind{rule.NodeFeatureRule, rule.NodeRule} {
		for _, w := range lists[i] {
			o, known := compiled[w.UID]
			if !known || o.Generation != w.Generation {
				o.Object = rule.Compile(rule.Source{Kind: kind, Name: w.Name, Spec: w.Spec.NodeRuleSpec}, lang)
			}
			o.UID, o.Generation, o.Status, o.BrakeLimit = w.UID, w.Generation, w.Status, w.Annotations[earmark.BrakeLimitAnnotation]
			all = append(all, o)
		}
	}
	return NewRules(all, map[Kind]CRD{NodeFeatureRule: crds[0], NodeRule: crds[1]}), nil
}

// readRulesOf reads the CRD second: it is marked as deleted before any of its objects goes.
func (c Clients) readRulesOf(ctx context.Context, k Kind) ([]*wireRule, CRD, error) {
	list, listErr := mirror.JSON(c.Raw, k.Resource(), func(w *wireRule) *wireRule { return w }).List(ctx)
	if listErr != nil && !apierrors.IsNotFound(listErr) {
		return nil, CRD{}, listErr
	}
	crd, err := c.ReadCRD(ctx, k)
	if err != nil || crd.Missing != "" {
		return nil, crd, err
	}
	return list, crd, listErr
}

// NewRules links objects. A kind that crds lacks is taken as served.
func NewRules(all []RuleObject, crds map[Kind]CRD) *Rules {
	objects := make([]decide.RuleObject, len(all))
	for i, o := range all {
		objects[i] = o.RuleObject
	}
	byOrigin := map[ledger.Origin]decide.CRD{ledger.FromFeatureRule: crds[NodeFeatureRule].CRD, ledger.FromNodeRule: crds[NodeRule].CRD}
	return &Rules{decide.NewRules(objects, byOrigin), all, crds}
}

// Rules returns the latest rules.
func (s *Store) Rules() *Rules {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.rules
}

// SetRules replaces the rules.
func (s *Store) SetRules(r *Rules) {
	s.update(false, func(tell func(Change)) {
		s.rules = r
		tell(Change{Topic: RulesChanged})
	})
}

// ruleStamp changes when a rule needs reading again, which a write to its status does not.
type ruleStamp struct {
	uid        types.UID
	generation int64
	brakeLimit string
}

func ruleWatch(c Clients, k Kind, changed wake.Signal) (mirror.Source[ruleStamp], mirror.Sink[ruleStamp]) {
	source := mirror.JSON(c.Raw, k.Metadata(), func(m *mirror.Metadata) ruleStamp {
		return ruleStamp{m.UID, m.Generation, m.Annotations[earmark.BrakeLimitAnnotation]}
	})
	seen := map[types.UID]ruleStamp{}
	return source, mirror.Sink[ruleStamp]{
		Replace: func(all []ruleStamp) {
			clear(seen)
			for _, stamp := range all {
				seen[stamp.uid] = stamp
			}
			changed.Raise()
		},
		Put: func(stamp ruleStamp) {
			if seen[stamp.uid] != stamp {
				seen[stamp.uid] = stamp
				changed.Raise()
			}
		},
		Remove: func(stamp ruleStamp) {
			delete(seen, stamp.uid)
			changed.Raise()
		},
	}
}
