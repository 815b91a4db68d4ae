// Package system tests Earmark's real programs on a real control plane with the chart's RBAC.
// Every version of every Node is watched, so a label that blinks for a millisecond fails a test.
package system
