package steer

import (
	"context"
	"errors"

	"github.com/wakerelay/wakerelay/internal/fleet"
)

// TakeBack erases a refused text that the client has put back into its input. It leaves any other draft alone.
func TakeBack(ctx context.Context, a Agent, text string) error {
	d := newDriver(a)
	putBack := lasting(func(v view) bool { return v.Input && d.Terminal.DraftIs(v.Screen, fleet.AsTyped(text)) })
	v, err := d.await(ctx, drawTime, putBack)
	switch {
	case err == nil:
		return d.erase(ctx, v)
	case !errors.Is(err, errNoChange):
		return err
	case v.Draft != "":
		return errors.New(v.String())
	}
	return nil
}
