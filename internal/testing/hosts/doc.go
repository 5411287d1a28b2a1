// Package hosts tests fleets of hosts that share no files, through the built programs.
package hosts
