// Package migration tests `earmark migrate`, and follows its steps between a running NFD and Earmark.
package migration
