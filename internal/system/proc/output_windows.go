package proc

import (
	"bytes"
	"cmp"
	"context"
)

// Output runs a program that ends in a moment, until ctx ends, and leaves off its lastLine. A failure returns what the program said.
func Output(ctx context.Context, lastLine, program string, args ...string) (stdout, stderr []byte, err error) {
	var said bytes.Buffer
	cmd := Command(ctx, program, args...)
	cmd.Stderr = &said
	if stdout, err = cmd.Output(); err != nil {
		return nil, said.Bytes(), cmp.Or(ctx.Err(), err)
	}
	return bytes.TrimSuffix(stdout, []byte(lastLine+"\n")), nil, nil
}
