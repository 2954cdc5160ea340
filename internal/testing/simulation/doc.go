// Package simulation holds only tests. They drive the real intake, control, tick,
// store and mirror through seeded histories of crashes, races and commands, on a
// simulated clock, git and forge.
package simulation
