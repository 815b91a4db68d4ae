// Package machines measures the real `earmark machines`, and runs it beside Cluster API's real manager.
package machines
