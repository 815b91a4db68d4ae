package askcmd

import (
	"fmt"
	"strings"

	"earmark.dev/earmark/internal/cli/connect"
	"earmark.dev/earmark/internal/cluster"
	"earmark.dev/earmark/internal/rule"
)

// readRules compiles the rule objects of some files, and shows their warnings.
func readRules(s *connect.Session, paths []string, recursive bool) ([]cluster.RuleObject, error) {
	files, err := s.ReadFiles(paths, recursive)
	if err != nil {
		return nil, err
	}
	var objects []cluster.RuleObject
	for _, r := range files.Applied() {
		if r.Kind == rule.NodeFeatureGroup {
			s.Progress.Remark("note", fmt.Sprintf("%s %s is left out, as a group writes nothing to Nodes", r.Kind, r.Name))
			continue
		}
		o := cluster.NewRuleObject(r.Source, r.Annotations, s.Language)
		for _, problem := range o.Problems {
			lead := "error"
			if problem.Warning {
				lead = "warning"
			}
			s.Progress.Remark(lead, r.Locate(problem).String())
		}
		if s.BareNodes && rule.NewProgram(o.Object).ReadsNode() {
			s.Progress.Remark("note", fmt.Sprintf("%s %s reads the Node itself, whose labels and other facts are not in a feature dump; a snapshot has them", r.Kind, r.Name))
		}
		objects = append(objects, o)
	}
	if len(files.Rules) == 0 {
		return nil, fmt.Errorf("there is no NodeFeatureRule or NodeRule in %s", strings.Join(files.Names, ", "))
	}
	return objects, nil
}
