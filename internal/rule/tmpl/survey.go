package tmpl

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/template"
	"text/template/parse"
)

const maxNesting = 100

// children returns the nodes directly below n.
func children(n parse.Node) []parse.Node {
	var below []parse.Node
	switch n := n.(type) {
	case *parse.ListNode:
		return n.Nodes
	case *parse.CommandNode:
		return n.Args
	case *parse.ActionNode:
		below = append(below, n.Pipe)
	case *parse.ChainNode:
		below = append(below, n.Node)
	case *parse.PipeNode:
		for _, c := range n.Cmds {
			below = append(below, c)
		}
	case *parse.TemplateNode:
		if n.Pipe != nil {
			below = append(below, n.Pipe)
		}
	}
	if b := branchOf(n); b != nil {
		if below = append(below, b.Pipe, b.List); b.ElseList != nil {
			below = append(below, b.ElseList)
		}
	}
	return below
}

func branchOf(n parse.Node) *parse.BranchNode {
	switch n := n.(type) {
	case *parse.IfNode:
		return &n.BranchNode
	case *parse.WithNode:
		return &n.BranchNode
	case *parse.RangeNode:
		return &n.BranchNode
	}
	return nil
}

// survey is what a template uses.
type survey struct {
	functions map[string]bool
	// breaksLines is set if the template's own actions may start a new line.
	breaksLines bool
}

func surveyOf(t *template.Template) (*survey, error) {
	s := &survey{functions: map[string]bool{}}
	for _, part := range t.Templates() {
		if err := s.visit(part.Root, 0); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *survey) visit(n parse.Node, depth int) error {
	if depth > 4*maxNesting {
		return fmt.Errorf("is nested more than %d deep", maxNesting)
	}
	switch n := n.(type) {
	case *parse.StringNode:
		s.breaksLines = s.breaksLines || strings.Contains(n.Text, "\n") || strings.Contains(n.Text, "%c")
	case *parse.TemplateNode:
		s.breaksLines = true
	case *parse.IdentifierNode:
		s.functions[n.Ident] = true
		switch n.Ident {
		case "println", "nindent", "wrap", "wrapWith", "toPrettyJson", "mustToPrettyJson", "b64dec", "b32dec", "fromJson", "mustFromJson":
			s.breaksLines = true
		case "env", "expandenv", "getHostByName":
			return fmt.Errorf("function %q is not available: rules see only features", n.Ident)
		case "bcrypt", "htpasswd", "derivePassword", "genPrivateKey", "buildCustomCert", "genCA", "genCAWithKey",
			"genSelfSignedCert", "genSelfSignedCertWithKey", "genSignedCert", "genSignedCertWithKey":
			return fmt.Errorf("function %q is not available: it is too slow to run for every node", n.Ident)
		}
	}
	for _, child := range children(n) {
		if err := s.visit(child, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (s *survey) unstable() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.functions)), func(name string) bool {
		switch name {
		case "now", "ago", "date", "dateInZone", "date_in_zone", "htmlDate", "htmlDateInZone", "durationRound", "uuidv4", "shuffle", "encryptAES":
			return false
		case "keys", "values":
			return s.functions["sortAlpha"]
		}
		return !strings.HasPrefix(name, "rand")
	})
}
