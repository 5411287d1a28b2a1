// Package faults has only tests: they run the built programs through crashes, damage and bad input.
// They look at processes through /proc, so they run on Linux.
package faults
