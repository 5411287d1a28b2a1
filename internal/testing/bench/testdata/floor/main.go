// Command floor is the least that a hook with pane data can do: it captures its pane, and leaves.
package main

import (
	"os"
	"os/exec"
)

func main() {
	if _, err := exec.Command("tmux", "capture-pane", "-p", "-e").Output(); err != nil {
		os.Exit(1)
	}
}
