package proc

import (
	"cmp"
	"sync"
)

// boot is no sync.OnceValue, because that would be work at a hook's start.
var boot struct {
	sync.Once
	id string
}

// Boot names the present run of this machine. It is never empty.
func Boot() string {
	boot.Do(func() { boot.id = cmp.Or(readBoot(), "unknown") })
	return boot.id
}
