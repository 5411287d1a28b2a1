package mcpserver

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wakerelay/wakerelay/internal/frontend/client"
	"github.com/wakerelay/wakerelay/internal/system/proc"
	"github.com/wakerelay/wakerelay/wake"
)

const (
	// defaultTimeout is below the minute after which many clients give a call up.
	defaultTimeout = 50 * time.Second
	longestTimeout = time.Hour
)

func timeoutOf(given *float64) (time.Duration, error) {
	seconds := *cmp.Or(given, new(defaultTimeout.Seconds()))
	if seconds < 0 || seconds > longestTimeout.Seconds() {
		return 0, fmt.Errorf("timeout_seconds is from 0 to %.0f; to wait longer, call again", longestTimeout.Seconds())
	}
	return time.Duration(seconds * float64(time.Second)), nil
}

const waitHelp = `Block until another agent finishes, asks or breaks, and return that one wake. Wakes queue up between calls and come oldest first, so none is missed; the first call reaches an hour back. Your own wakes never come.
Prefer {"brief": true, "open": true}: one line for each wake that still needs someone (id, agent, branch, status, context use, and what is asked or answered). Call show for a line that ends in (cut) or (incomplete) before you allow it. "actions" are the tool calls that are valid now; replace what is in <angle brackets>.
"timed_out": true only means that nothing happened: call again. After an interruption a wake can come twice, with the same id: act once. If "settled" is present, someone has dealt with it already.
By wake.trigger: ask_user_question, permission_prompt, plan_ready: read wake.prompt, then answer. response_complete: read wake.response, then send the next instruction, or ack. stalled, looping: snapshot. api_error, session_lost: do nothing while wake.recovery.next is prompt or restart; else see wake.message, and notify the user if it needs them.`

type waitInput struct {
	Agent          string   `json:"agent,omitempty" jsonschema:"only this agent, by any of its names or a glob; the wakes of the others stay queued"`
	TimeoutSeconds *float64 `json:"timeout_seconds,omitempty" jsonschema:"from 0 (do not block) to 3600; 50 if left out"`
	Cursor         string   `json:"cursor,omitempty" jsonschema:"usually left out; a name for your place in the queue, to carry it into another session"`
	After          string   `json:"after,omitempty" jsonschema:"usually left out; if a result was lost, the id of the last wake that you saw, to go on from there"`
	Brief          bool     `json:"brief,omitempty" jsonschema:"one line in place of the whole wake"`
	Open           bool     `json:"open,omitempty" jsonschema:"only wakes that nobody has dealt with"`
	Triggers       []string `json:"triggers,omitempty" jsonschema:"only these triggers, or with ! in front all but these; the others stay queued"`
	Max            int      `json:"max,omitempty" jsonschema:"return up to this many wakes, as the list \"wakes\""`
}

type waited struct {
	TimedOut bool `json:"timed_out"`
	told
	Wakes []told `json:"wakes,omitempty" jsonschema:"with max"`
	Note  string `json:"note,omitempty" jsonschema:"with timed_out: why nothing may have come, such as a name that fits no agent or a full disk"`
}

// waiter moves a cursor only once the client is known to have its wake: when it asks for the next, or leaves in good order.
type waiter struct {
	client  client.Client
	serving context.Context
	parent  proc.ID

	mutex sync.Mutex
	// own is the caller's handle, if it is an agent.
	own           string
	defaultCursor string
	claim         *flock.Flock
	offered       []client.Offer
	running       map[queue]context.CancelCauseFunc
}

type queue struct{ cursor, agent, triggers string }

func newWaiter(serving context.Context, c client.Client) *waiter {
	parent, _ := proc.Lookup(os.Getppid())
	return &waiter{client: c, serving: serving, parent: parent.ID, running: map[queue]context.CancelCauseFunc{}}
}

var errReplaced = errors.New("a newer wait_for_wake has taken this one's place; nothing is lost")

func (w *waiter) wait(ctx context.Context, in waitInput) (waited, error) {
	timeout, err := timeoutOf(in.TimeoutSeconds)
	if err != nil {
		return waited{}, err
	}
	if in.Max < 0 || in.Max > client.MaxBatch {
		return waited{}, fmt.Errorf("max is from 1 to %d", client.MaxBatch)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(w.serving, func() { cancel(nil) })()
	bounded, release := context.WithTimeout(ctx, timeout)
	defer release()
	wait, err := w.begin(ctx, in, cancel)
	if err != nil {
		return waited{}, w.client.ExplainWrite(err)
	}
	var lastNote atomic.Pointer[string]
	noting := w.client
	noting.Note = func(sentence string) { lastNote.Store(&sentence) }
	offer, err := noting.Peek(bounded, wait)

	w.mutex.Lock()
	defer w.mutex.Unlock()
	switch {
	case ctx.Err() != nil:
		return waited{}, context.Cause(ctx)
	case errors.Is(err, context.DeadlineExceeded):
		return waited{TimedOut: true, Note: *cmp.Or(lastNote.Load(), new(""))}, nil
	case err != nil:
		return waited{}, err
	}
	var result waited
	for size, i := 0, 0; i < len(offer.Entries); i++ {
		one := tell(offer.Entries[i].Wake, offer.Entries[i].Settled, in.Brief)
		if size += one.size(); size > mostBytes && i > 0 {
			offer = offer.First(i) // The rest stay queued.
			break
		}
		result.Wakes = append(result.Wakes, one)
	}
	w.offered = append(w.offered, offer)
	if in.Max == 0 {
		return waited{told: result.Wakes[0]}, nil
	}
	return result, nil
}

func (w *waiter) begin(ctx context.Context, in waitInput, cancel context.CancelCauseFunc) (wait client.Wait, err error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.own == "" {
		agent, _ := w.client.OwnAgent(ctx) // the caller need not be an agent
		w.own = agent.Handle
	}
	if ctx.Err() != nil {
		return wait, ctx.Err()
	}
	own := w.own
	wait = client.Wait{Agent: strings.TrimSpace(in.Agent), After: in.After, Cursor: strings.TrimSpace(in.Cursor), Open: in.Open, Max: in.Max}
	if wait.Triggers, err = client.ParseTriggers(in.Triggers, false); err != nil {
		return wait, err
	}
	// A notice is for people, and may be the caller's own.
	wait.Skip = func(next wake.Wake) bool { return next.Session.Handle == own || next.Trigger == wake.TriggerNotice }
	if wait.Cursor == "" {
		if wait.Cursor, err = w.claimCursor(); err != nil {
			return wait, err
		}
	}
	// A client may give a call up without saying so, and that call must not get the next wake.
	key := queue{wait.Cursor, wait.Agent, fmt.Sprint(wait.Triggers)}
	if older := w.running[key]; older != nil {
		older(errReplaced)
	}
	w.running[key] = cancel
	return wait, w.takeOffered()
}

// claimCursor names a cursor that no other running server has, and that this caller finds again after a restart.
func (w *waiter) claimCursor() (string, error) {
	if w.claim != nil {
		return w.defaultCursor, nil
	}
	folder, _ := os.Getwd()
	owner := cmp.Or(w.own, fmt.Sprintf("%.6x", sha256.Sum256([]byte(folder))))
	if err := os.MkdirAll(w.client.Dirs.Cursors(), 0o700); err != nil {
		return "", err
	}
	for slot := 1; ; slot++ {
		name := fmt.Sprintf("mcp-%s-%d", owner, slot)
		claim := flock.New(filepath.Join(w.client.Dirs.Cursors(), name+".lock"))
		if free, err := claim.TryLock(); err != nil {
			return "", err
		} else if free {
			w.claim, w.defaultCursor = claim, name
			return name, nil
		}
	}
}

func (w *waiter) takeOffered() error {
	for ; len(w.offered) > 0; w.offered = w.offered[1:] {
		if err := w.client.Take(w.offered[0]); err != nil {
			return err
		}
	}
	return nil
}

// watchCancellations covers a cancellation that crosses its result on the wire, when the client drops that result.
// A handler is not told its request's id, so any cancellation counts: in doubt, a duplicate beats a loss.
func (w *waiter) watchCancellations(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		if method == "notifications/cancelled" {
			w.mutex.Lock()
			w.offered = nil
			w.mutex.Unlock()
		}
		return next(ctx, method, request)
	}
}

// close takes the last wake unless the client crashed, so that one that connects for each call makes progress.
func (w *waiter) close(served error) error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.claim != nil {
		defer w.claim.Close()
	}
	if served != nil || len(w.offered) == 0 {
		return served
	}
	if w.serving.Err() == nil {
		time.Sleep(50 * time.Millisecond) // the pipes of a dying process close before it is gone
	}
	if w.parent.Gone() {
		return nil
	}
	return w.takeOffered()
}
