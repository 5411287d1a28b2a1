// Package released holds today's programs to the two promises: all that the first release offered keeps working, and all
// that it stored opens whole. Its tests build that release from the repository's history, and run it beside today's build.
package released
