// Package scale is the benchmark behind docs/performance.md. Run it with make bench; it needs Linux.
package scale
