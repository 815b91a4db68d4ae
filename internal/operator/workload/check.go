package workload

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	operatorv1 "earmark.dev/earmark/api/operator/v1"
	agentconfig "earmark.dev/earmark/internal/agent/config"
	"earmark.dev/earmark/internal/policy"
	"earmark.dev/earmark/internal/yamlfile"
)

// ErrNFDImage means that the pods would crash, as the image has none of Earmark's programs.
var ErrNFDImage = errors.New("is an image of NFD; name an image of Earmark, or remove the field to use the operator's own")

// nfdImage matches the last part of the names under which NFD and its vendors publish it.
var nfdImage = regexp.MustCompile(`^([^:@]*node-feature-discovery[^:@]*|nfd)([:@]|$)`)

// Check returns the settings that have no effect, and an error for those with which a pod would not start.
func (in Install) Check(spec operatorv1.Spec) (ignored []string, err error) {
	var errs []error
	note := func(field string, err error) {
		if err != nil {
			errs = append(errs, fmt.Errorf("spec.%s: %w", field, err))
		}
	}
	operand := spec.Operand
	switch {
	case cmp.Or(operand.Image, in.Image) == "":
		note("operand.image", errors.New("required, as the operator does not run in a pod and has no EARMARK_IMAGE"))
	case nfdImage.MatchString(path.Base(operand.Image)):
		note("operand.image", fmt.Errorf("%s %w", operand.Image, ErrNFDImage))
	}
	if !slices.Contains([]corev1.PullPolicy{"", corev1.PullAlways, corev1.PullIfNotPresent, corev1.PullNever}, operand.ImagePullPolicy) {
		note("operand.imagePullPolicy", fmt.Errorf("%q is not Always, IfNotPresent or Never", operand.ImagePullPolicy))
	}
	if operand.ServicePort < 0 || operand.ServicePort > 65535 {
		note("operand.servicePort", fmt.Errorf("%d is not a port", operand.ServicePort))
	}
	for i, t := range operand.WorkerTolerations {
		note(fmt.Sprintf("operand.workerTolerations[%d]", i), checkToleration(t))
	}
	for i, t := range operand.MasterTolerations {
		note(fmt.Sprintf("operand.masterTolerations[%d]", i), checkToleration(t))
	}
	_, err = regexp.Compile(spec.LabelWhiteList)
	note("labelWhiteList", err)
	note("instance", policy.CheckInstance(spec.Instance))

	if len(spec.ResourceLabels) > 0 {
		ignored = append(ignored, "spec.resourceLabels: has no effect; use extendedResources in a rule")
	}
	if docs, err := yamlfile.Parse("", []byte(spec.CustomConfig.ConfigData)); err != nil || len(docs) > 0 {
		ignored = append(ignored, "spec.customConfig: has no effect; use a NodeFeatureRule, or sources.custom in spec.workerConfig")
	}
	warnings, err := checkAgentConfig(spec.WorkerConfig.ConfigData)
	return append(ignored, warnings...), errors.Join(append(errs, err)...)
}

// checkToleration finds what the API server would refuse. A refused template could not take the rules' tolerations either.
func checkToleration(t corev1.Toleration) error {
	operators := []corev1.TolerationOperator{"", corev1.TolerationOpEqual, corev1.TolerationOpExists, corev1.TolerationOpLt, corev1.TolerationOpGt}
	effects := []corev1.TaintEffect{"", corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute}
	switch exists := t.Operator == corev1.TolerationOpExists; {
	case !slices.Contains(operators, t.Operator):
		return fmt.Errorf("operator %q is not Equal or Exists", t.Operator)
	case !slices.Contains(effects, t.Effect):
		return fmt.Errorf("effect %q is not NoSchedule, PreferNoSchedule or NoExecute", t.Effect)
	case t.Key == "" && !exists:
		return errors.New("with no key, the operator must be Exists")
	case t.Key != "" && len(validation.IsQualifiedName(t.Key)) > 0:
		return fmt.Errorf("%q is not the key of a taint", t.Key)
	case exists && t.Value != "":
		return errors.New("the operator Exists takes no value")
	case t.TolerationSeconds != nil && t.Effect != corev1.TaintEffectNoExecute:
		return errors.New("tolerationSeconds needs the effect NoExecute")
	}
	return nil
}

// checkAgentConfig reads the text as the agent would.
func checkAgentConfig(text string) ([]string, error) {
	const field = "spec.workerConfig.configData"
	docs, err := yamlfile.Parse(field, []byte(text))
	if err != nil {
		return nil, err
	}
	if len(docs) > 1 {
		return nil, docs[1].Errorf("a second document; a configuration file has only one")
	}
	rename := strings.NewReplacer("-options:", field+":").Replace
	_, warnings, err := agentconfig.Load("", text, nil)
	for i, w := range warnings {
		warnings[i] = rename(w)
	}
	if err != nil {
		err = errors.New(rename(err.Error()))
	}
	return warnings, err
}
