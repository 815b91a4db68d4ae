// Package soak runs the real controller while nodes, hardware, rules and groups come and go under ever-new names,
// and fails if its memory, goroutines or metric series grow. Only make soak runs it.
package soak
