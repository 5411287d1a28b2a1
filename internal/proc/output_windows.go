package proc

import (
	"bytes"
	"cmp"
	"context"
)

// Output runs a program that ends in a moment, until ctx ends. A failure returns what the program said.
func Output(ctx context.Context, program string, args ...string) (stdout, stderr []byte, err error) {
	var said bytes.Buffer
	cmd := Command(ctx, program, args...)
	cmd.Stderr = &said
	if stdout, err = cmd.Output(); err != nil {
		return nil, said.Bytes(), cmp.Or(ctx.Err(), err)
	}
	return stdout, nil, nil
}
