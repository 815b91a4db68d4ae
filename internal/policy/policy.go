package policy

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/lru"
	nfd "sigs.k8s.io/node-feature-discovery/api/nfd/v1alpha1"

	earmark "earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/brake"
	"earmark.dev/earmark/internal/nodeplan"
)

// DefaultPrefix goes before a key that has no domain.
const DefaultPrefix = nfd.FeatureLabelNs + "/"

// ErrFiltered marks a key that a setting leaves out on purpose. It is no fault of the rule that gave it.
var ErrFiltered = errors.New("left out")

// Policy is Settings, ready to check keys with.
type Policy struct {
	Settings
	// RemovalLimit is the brake on label removal, or nil.
	RemovalLimit *brake.Limit

	whitelist *regexp.Regexp
	// goodNames spares the regexps: a fleet has few keys, and each node has most of them.
	goodNames *lru.Cache
}

// New checks the settings.
func New(s Settings) (*Policy, error) {
	if err := errors.Join(s.Config.Validate(), CheckInstance(s.Instance)); err != nil {
		return nil, err
	}
	p := &Policy{Settings: s, goodNames: lru.New(4096)}
	if s.Config.LabelWhiteList != "" {
		p.whitelist = regexp.MustCompile(s.Config.LabelWhiteList)
	}
	var err error
	p.RemovalLimit, err = brake.ParseLimit(s.Config.LabelRemovalBrake)
	return p, err
}

// CheckInstance refuses a name that cannot begin an annotation's domain.
func CheckInstance(instance string) error {
	if instance == "" {
		return nil
	}
	if problems := validation.IsQualifiedName(strings.ToLower(Scoped(instance, nfd.FeatureLabelsAnnotation))); len(problems) > 0 {
		return fmt.Errorf("instance %q: use letters, digits, '-' and '.', with a letter or digit at each end", instance)
	}
	return nil
}

// Qualify gives a label's, annotation's or resource's name the default domain if it has none.
func (p *Policy) Qualify(name string) string {
	if p.DisableAutoPrefix || strings.Contains(name, "/") {
		return name
	}
	return DefaultPrefix + name
}

// Check says why a key with that value may not go on a Node, or returns nil.
func (p *Policy) Check(key nodeplan.Key, value string) error {
	if err := p.Allows(key); err != nil {
		return err
	}
	if err := p.CheckName(key); err != nil {
		return err
	}
	return CheckValue(key, value)
}

// CheckName is the function of that name, with a memory.
func (p *Policy) CheckName(key nodeplan.Key) error {
	if _, good := p.goodNames.Get(key); good {
		return nil
	}
	err := CheckName(key)
	if err == nil {
		p.goodNames.Add(key, struct{}{})
	}
	return err
}

// Allows is the part of Check that the settings decide, whatever the key's syntax and value.
func (p *Policy) Allows(key nodeplan.Key) error {
	c := &p.Config
	if err := Reserved(key); err != nil {
		return err
	}
	switch {
	case key.Kind == nodeplan.Label && c.Restrictions.DisableLabels:
		return fmt.Errorf("%w by restrictions.disableLabels", ErrFiltered)
	case key.Kind == nodeplan.Label:
		return p.allowsLabel(key.Name)
	case key.Kind == nodeplan.Annotation && c.Restrictions.DisableAnnotations:
		return fmt.Errorf("%w by restrictions.disableAnnotations", ErrFiltered)
	case key.Kind == nodeplan.Resource && c.Restrictions.DisableExtendedResources:
		return fmt.Errorf("%w by restrictions.disableExtendedResources", ErrFiltered)
	case key.Kind == nodeplan.Taint && !c.EnableTaints:
		return fmt.Errorf("%w because enableTaints is off", ErrFiltered)
	}
	return nil
}

func (p *Policy) allowsLabel(key string) error {
	domain, name := split(key)
	if !slices.Contains(p.Config.ExtraLabelNs, domain) {
		if within(domain, "kubernetes.io") && !InNFDDomain(key) {
			return fmt.Errorf("the domain %s belongs to Kubernetes; extraLabelNs can allow it", domain)
		}
		for _, denied := range p.Config.DenyLabelNs {
			if suffix, wild := strings.CutPrefix(denied, "*"); denied == domain || wild && strings.HasSuffix(domain, suffix) {
				return fmt.Errorf("%w by %q in denyLabelNs", ErrFiltered, denied)
			}
		}
	}
	if p.whitelist != nil && !p.whitelist.MatchString(name) {
		return fmt.Errorf("%w by labelWhiteList", ErrFiltered)
	}
	return nil
}

// Reserved says why no setting could let a rule write key, or returns nil.
func Reserved(key nodeplan.Key) error {
	domain, name := split(key.Name)
	switch key.Kind {
	case nodeplan.Label:
		return nil
	case nodeplan.Condition:
		switch corev1.NodeConditionType(key.Name) {
		case corev1.NodeReady, corev1.NodeMemoryPressure, corev1.NodeDiskPressure, corev1.NodePIDPressure, corev1.NodeNetworkUnavailable:
			return errors.New("this condition belongs to the kubelet")
		}
		return nil
	case nodeplan.Annotation:
		ours := within(domain, earmark.Group) && (name == "record" || name == "held")
		if ours || strings.HasSuffix(name, "-from-machine") && (within(domain, earmark.Group) || domain == "cluster.x-k8s.io") {
			return errors.New("this annotation records who owns a Node's keys")
		}
	case nodeplan.Taint, nodeplan.Resource:
		if domain == "" {
			return fmt.Errorf("a %s needs a domain, as in %s%s", key.Kind, DefaultPrefix, name)
		}
		if key.Kind == nodeplan.Taint && key.AsTaint("").Key == earmark.UndiscoveredTaint {
			return errors.New("this taint is the start-up gate")
		}
	}
	if within(domain, "kubernetes.io") && !within(domain, nfd.FeatureLabelNs) {
		return fmt.Errorf("the domain %s belongs to Kubernetes; use %s or a domain of your own", domain, nfd.FeatureLabelNs)
	}
	return nil
}

// InNFDDomain reports whether a key is in a domain that is set aside for feature discovery.
func InNFDDomain(key string) bool {
	domain, _ := split(key)
	return within(domain, nfd.FeatureLabelNs) || within(domain, nfd.ProfileLabelNs)
}

func split(key string) (domain, name string) {
	if domain, name, ok := strings.Cut(key, "/"); ok {
		return domain, name
	}
	return "", key
}

func within(domain, parent string) bool {
	rest, ok := strings.CutSuffix(domain, parent)
	return ok && (rest == "" || strings.HasSuffix(rest, "."))
}
