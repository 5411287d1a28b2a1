package proc

import (
	"bytes"
	"cmp"
	"context"
	"time"
)

// Begin starts a program that ends in a moment, and the result waits for its output, for at most limit, and leaves off its lastLine.
func Begin(lastLine, program string, args ...string) Awaited {
	ctx, cancel := context.WithCancel(context.Background())
	var out, said bytes.Buffer
	cmd := Command(ctx, program, args...)
	cmd.Stdout, cmd.Stderr = &out, &said
	err := cmd.Start()
	return func(limit time.Duration) (stdout, stderr []byte, _ error) {
		defer cancel()
		defer time.AfterFunc(limit, cancel).Stop()
		if err == nil {
			err = cmd.Wait()
		}
		if err != nil {
			return nil, said.Bytes(), cmp.Or(ctx.Err(), err)
		}
		return bytes.TrimSuffix(out.Bytes(), []byte(lastLine+"\n")), nil, nil
	}
}
