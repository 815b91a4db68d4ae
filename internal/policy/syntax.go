package policy

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"
	nfd "sigs.k8s.io/node-feature-discovery/api/nfd/v1alpha1"

	"earmark.dev/earmark/internal/nodeplan"
)

// CheckName says why the API server would refuse a key's name, or returns nil.
func CheckName(key nodeplan.Key) error {
	name := key.Name
	if key.Kind == nodeplan.Taint {
		taint := key.AsTaint("")
		switch name = taint.Key; taint.Effect {
		case corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute:
		default:
			return fmt.Errorf("the effect %q is not NoSchedule, PreferNoSchedule or NoExecute", taint.Effect)
		}
	}
	if len(validation.IsQualifiedName(name)) > 0 {
		return errors.New("a key is an optional lower-case domain and '/', then up to 63 letters, digits, '-', '_' and '.', with a letter or digit at each end")
	}
	return nil
}

// CheckValue says why a key cannot have that value, or returns nil.
func CheckValue(key nodeplan.Key, value string) error {
	switch key.Kind {
	case nodeplan.Label, nodeplan.Taint:
		if len(validation.IsValidLabelValue(value)) > 0 {
			return fmt.Errorf("the value %.80q is not up to 63 letters, digits, '-', '_' and '.', with a letter or digit at each end", value)
		}
	case nodeplan.Annotation:
		if len(value) > nfd.FeatureAnnotationValueSizeLimit {
			return fmt.Errorf("the value has %d bytes, and the limit is %d", len(value), nfd.FeatureAnnotationValueSizeLimit)
		}
		if !utf8.ValidString(value) {
			return errors.New("the value is not UTF-8")
		}
	case nodeplan.Resource:
		return checkQuantity(key.Name, value)
	}
	return nil
}

// hugeExponent would take ParseQuantity minutes.
var hugeExponent = regexp.MustCompile(`[eE][-+]?0*[1-9][0-9]{2}`)

func checkQuantity(name, value string) error {
	if len(value) > 64 || hugeExponent.MatchString(value) {
		return fmt.Errorf("the quantity %.80q is out of range", value)
	}
	quantity, err := resource.ParseQuantity(value)
	switch {
	case err != nil:
		return fmt.Errorf("the value %q is not a quantity such as 4 or 16Gi", value)
	case quantity.Sign() < 0:
		return fmt.Errorf("the quantity %s is negative", value)
	// This is the API server's own test.
	case !strings.Contains(name, corev1.ResourceDefaultNamespacePrefix) && quantity.MilliValue()%1000 != 0:
		return fmt.Errorf("the quantity %s is not a whole number that Kubernetes can hold", value)
	}
	return nil
}
