package tmpl

import (
	"maps"
	"slices"
	"strings"
	"text/template/parse"
	"unicode"
)

// keySet is the keys that a template could give. Run refuses any other, so the answer is safe to rely on.
type keySet struct {
	whole    map[string]bool
	prefixes []string
}

func (k *keySet) has(key string) bool {
	return k.whole[key] || slices.ContainsFunc(k.prefixes, func(p string) bool { return strings.HasPrefix(key, p) })
}

// lines holds each way in which the line being written can have begun: part of a key, or pastKey.
type lines map[string]bool

const (
	pastKey = "="
	// maxBeginnings and maxVisits bound the analysis, after which any key is taken to be possible.
	maxBeginnings = 64
	maxVisits     = 50_000
)

// keyFinder follows every path through a template.
type keyFinder struct {
	keySet
	visits int
	// breaks and continues are the lines at those actions in the innermost range.
	breaks, continues lines
}

func keysOf(root *parse.ListNode, breaksLines bool) *keySet {
	f := &keyFinder{keySet: keySet{whole: map[string]bool{}}}
	if breaksLines {
		f.prefix("")
	}
	f.list(root, lines{"": true})
	return &f.keySet
}

func (f *keyFinder) prefix(p string) {
	if !slices.Contains(f.prefixes, p) {
		f.prefixes = append(f.prefixes, p)
	}
}

func (f *keyFinder) list(list *parse.ListNode, at lines) lines {
	if list == nil {
		return at
	}
	for _, n := range list.Nodes {
		if f.visits++; f.visits > maxVisits || len(at) > maxBeginnings {
			f.prefix("")
			return lines{}
		}
		at = f.node(n, at)
	}
	return at
}

func (f *keyFinder) node(n parse.Node, at lines) lines {
	switch n := n.(type) {
	case *parse.TextNode:
		return f.text(string(n.Text), at)
	case *parse.ActionNode:
		if len(n.Pipe.Decl) > 0 {
			return at
		}
		for start := range at {
			if start != pastKey {
				f.prefix(start)
			}
		}
		return lines{pastKey: true}
	case *parse.BreakNode:
		maps.Copy(f.breaks, at)
		return lines{}
	case *parse.ContinueNode:
		maps.Copy(f.continues, at)
		return lines{}
	case *parse.RangeNode:
		return union(f.loop(n.List, at), f.list(n.ElseList, at))
	}
	if b := branchOf(n); b != nil {
		return union(f.list(b.List, at), f.list(b.ElseList, at))
	}
	return at
}

func (f *keyFinder) loop(body *parse.ListNode, at lines) lines {
	breaks, continues := f.breaks, f.continues
	defer func() { f.breaks, f.continues = breaks, continues }()
	f.breaks, f.continues = lines{}, lines{}
	for {
		end := f.list(body, at)
		next := union(at, union(end, f.continues))
		if len(next) == len(at) {
			return union(at, f.breaks)
		}
		at = next
	}
}

func (f *keyFinder) text(text string, at lines) lines {
	for line := range strings.Lines(text) {
		next := lines{}
		for start := range at {
			if start != pastKey {
				key, _, whole := strings.Cut(strings.TrimLeftFunc(start+line, unicode.IsSpace), "=")
				if start = key; whole {
					f.whole[key], start = true, pastKey
				}
			}
			if strings.HasSuffix(line, "\n") {
				start = ""
			}
			next[start] = true
		}
		at = next
	}
	return at
}

func union(a, b lines) lines {
	all := maps.Clone(a)
	maps.Copy(all, b)
	return all
}
