package child

import (
	"os/exec"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/registry"
)

// Examine says why a program could not be started, if it could not.
func Examine(program string) []delivery.Finding {
	if _, err := exec.LookPath(registry.ExpandHome(program)); err != nil {
		return []delivery.Finding{{Problem: true, Summary: err.Error(), Remedy: "install it, or give its whole path in `command`"}}
	}
	return nil
}
