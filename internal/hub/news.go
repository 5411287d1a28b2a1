package hub

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

const (
	// MaxNews is the most bytes of one piece of news.
	MaxNews = 16 << 20
	// partSize keeps a part, in base64, under the 1 MiB that a NATS server allows by default.
	partSize = 512 << 10
)

// News is what has changed on a host between two positions of its journal.
type News struct {
	After int64  `json:"after"`
	Until int64  `json:"until"`
	Body  []byte `json:"body"`
}

// part is one message of the stream. Its Body is a slice of the whole, which has Size bytes.
type part struct {
	News
	Offset int `json:"offset"`
	Size   int `json:"size"`
}

func (p part) isLast() bool { return p.Offset+len(p.Body) == p.Size }

// Share returns once the stream has the news.
func (c *Conn) Share(news News) error {
	subject, offset := newsOf(c.name), 0
	for slice := range slices.Chunk(news.Body, partSize) {
		message, err := seal(c.seed, subject, part{News{news.After, news.Until, slice}, offset, len(news.Body)})
		if err != nil {
			return err
		}
		const slowestLink = 16 << 10 // bytes a second
		ctx, cancel := context.WithTimeout(c.Alive, patience+time.Duration(len(message)/slowestLink)*time.Second)
		_, err = c.jetStream.Publish(ctx, subject, message)
		if cancel(); err != nil {
			return fmt.Errorf("writing to the hub's stream: %w", err)
		}
		offset += len(slice)
	}
	return nil
}

// SharedUntil is the position up to which the stream has this host's news. It is 0 when the stream has been lost.
// If the last message is not the host's own, that says nothing, and the result is presumed.
func (c *Conn) SharedUntil(presumed int64) (int64, error) {
	message, err := c.last(newsOf(c.name))
	if len(message) == 0 {
		return 0, err
	}
	last, err := unseal[part](c.seed.Key(), newsOf(c.name), message)
	if err == nil && last.isLast() {
		presumed = last.Until
	} else if err == nil {
		presumed = last.After
	}
	return presumed, nil
}

// Bookmark is a place in the stream.
type Bookmark struct {
	// Made tells a stream from one that has replaced it, and that counts from 1 again.
	Made     time.Time `json:"made,omitzero"`
	Sequence uint64    `json:"sequence,omitempty"`
}

// Arrival is news as an operator reads it.
type Arrival struct {
	News
	Bookmark Bookmark
	// Stored is when the stream took it, by the hub's clock.
	Stored time.Time
}

// ReadNews calls take with each piece of a host's news after a bookmark, until ctx ends or something fails.
// Whatever the host has not signed, or is too large, is passed over.
func (c *Conn) ReadNews(ctx context.Context, host Member, after Bookmark, take func(Arrival) error) error {
	stream, err := c.jetStream.Stream(ctx, Stream)
	if err != nil {
		return err
	}
	if info := stream.CachedInfo(); !info.Created.Equal(after.Made) || info.State.LastSeq < after.Sequence {
		after = Bookmark{Made: info.Created}
	}
	consumer, err := stream.OrderedConsumer(ctx, jetstream.OrderedConsumerConfig{
		FilterSubjects: []string{newsOf(host.Name)}, DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: after.Sequence + 1,
		InactiveThreshold: time.Minute, MaxResetAttempts: 1,
	})
	if err != nil {
		return err
	}
	messages, err := consumer.Messages(jetstream.PullMaxBytes(4 << 20))
	if err != nil {
		return err
	}
	defer messages.Stop()
	defer context.AfterFunc(ctx, messages.Stop)()
	for whole := (News{}); ; {
		message, err := messages.Next()
		if err != nil {
			return errors.Join(ctx.Err(), err)
		}
		p, err := unseal[part](host.Key, newsOf(host.Name), message.Data())
		if err != nil || !whole.add(p) {
			continue
		}
		about, err := message.Metadata()
		if err == nil {
			err = take(Arrival{whole, Bookmark{after.Made, about.Sequence.Stream}, about.Timestamp})
		}
		if whole = (News{}); err != nil {
			return err
		}
	}
}

// add is true for the part that completes the news. A first part starts afresh, since a host that was cut off begins again.
func (n *News) add(p part) (complete bool) {
	if p.Offset == 0 {
		*n = News{After: p.After, Until: p.Until}
	}
	if p.After != n.After || p.Until != n.Until || p.Offset != len(n.Body) || p.Size > MaxNews || p.Offset+len(p.Body) > p.Size {
		return false
	}
	n.Body = append(n.Body, p.Body...)
	return p.isLast()
}
