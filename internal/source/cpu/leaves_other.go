//go:build !amd64

package cpu

func nativeLeaves() map[Leaf]Registers { return nil }
