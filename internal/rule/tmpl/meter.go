package tmpl

import (
	"strconv"
	"text/template/parse"
)

// The functions that meter adds to a template. Its own text cannot call them, as it is parsed without them.
const (
	stepFunc  = "_step"
	depthFunc = "_depth"
	weighFunc = "_"
)

// meter rewrites a list so that running it pays for its steps, its depth of calls, and what it prints or compares.
func meter(list *parse.ListNode) {
	nodes := []parse.Node{nil}
	steps := 1
	for _, n := range list.Nodes {
		steps += meterNode(n)
		if _, calls := n.(*parse.TemplateNode); calls {
			nodes = append(nodes, action(depthFunc, 1), n, action(depthFunc, -1))
		} else {
			nodes = append(nodes, n)
		}
	}
	nodes[0] = action(stepFunc, steps)
	list.Nodes = nodes
}

// meterNode returns the steps that n takes, apart from the lists in it, which pay for themselves.
func meterNode(n parse.Node) (steps int) {
	if list, ok := n.(*parse.ListNode); ok {
		meter(list)
		return 0
	}
	for _, child := range children(n) {
		steps += meterNode(child)
	}
	switch n := n.(type) {
	case *parse.ActionNode:
		if len(n.Pipe.Decl) == 0 {
			n.Pipe.Cmds = append(n.Pipe.Cmds, command(weighFunc))
		}
	case *parse.PipeNode:
		weighComparisons(n)
	}
	return steps + 1
}

// weighComparisons covers the built-in functions that cannot be wrapped, and that print their operands on an error.
func weighComparisons(pipe *parse.PipeNode) {
	var commands []*parse.CommandNode
	for i, c := range pipe.Cmds {
		if name, ok := c.Args[0].(*parse.IdentifierNode); ok && (name.Ident == "eq" || name.Ident == "ne") {
			if i > 0 {
				commands = append(commands, command(weighFunc))
			}
			for j, arg := range c.Args[1:] {
				switch arg.(type) {
				case *parse.StringNode, *parse.NumberNode, *parse.BoolNode, *parse.NilNode:
				default:
					c.Args[j+1] = pipeline(command(weighFunc, arg))
				}
			}
		}
		commands = append(commands, c)
	}
	pipe.Cmds = commands
}

func command(name string, args ...parse.Node) *parse.CommandNode {
	return &parse.CommandNode{NodeType: parse.NodeCommand, Args: append([]parse.Node{parse.NewIdentifier(name)}, args...)}
}

func pipeline(c *parse.CommandNode) *parse.PipeNode {
	return &parse.PipeNode{NodeType: parse.NodePipe, Cmds: []*parse.CommandNode{c}}
}

func action(name string, n int) parse.Node {
	number := &parse.NumberNode{NodeType: parse.NodeNumber, IsInt: true, Int64: int64(n), Text: strconv.Itoa(n)}
	return &parse.ActionNode{NodeType: parse.NodeAction, Pipe: pipeline(command(name, number))}
}
