// Package chaos throws seeded faults at two controllers and a fleet of agents, and checks every version of every Node.
// A seed fixes the faults and their order, but not how they meet the programs' own work. Run a long one with make chaos.
package chaos
