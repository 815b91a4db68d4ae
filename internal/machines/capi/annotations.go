package capi

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/yamlfile"
)

// CheckAnnotations names those in Earmark's domain that `earmark machines` does not know.
func CheckAnnotations(annotations map[string]string) error {
	known := []string{
		v1alpha1.SyncLabelsAnnotation, v1alpha1.SyncAnnotationsAnnotation, v1alpha1.SyncHistoryAnnotation,
		v1alpha1.ReportOnlyAnnotation, v1alpha1.AtLeastOneAnnotation, v1alpha1.BudgetAnnotation, v1alpha1.HandOverAnnotation,
		v1alpha1.HealthAnnotation, v1alpha1.RemediationsAnnotation, v1alpha1.ScaleFromZeroAnnotation,
	}
	var errs []error
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		if !strings.HasPrefix(key, v1alpha1.Group+"/") || slices.Contains(known, key) {
			continue
		}
		hint := ""
		if nearest := yamlfile.Nearest(key, known); nearest != "" {
			hint = "; did you mean " + nearest + "?"
		}
		errs = append(errs, fmt.Errorf("annotation %s: unknown%s", key, hint))
	}
	return errors.Join(errs...)
}
