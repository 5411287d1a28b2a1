package claude

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/transcript"
)

// milestone is a record that shows how a turn goes.
type milestone struct {
	transcript.Mark
	kind   milestoneKind
	reason string
}

type milestoneKind int

const (
	// progress is a command of the client, a tool's result or the model's output.
	progress milestoneKind = iota + 1
	promptTaken
	promptQueued
	promptRefused
	teammateWrote
	stopBlocked
	// turnOver has a reason if a hook or a failed command cut the turn short.
	turnOver
)

// milestones come newest first.
func milestones(path string) iter.Seq[milestone] {
	const longestReason = 2000
	return func(yield func(milestone) bool) {
		for offset, line := range transcript.Backward(path, maxLookBack, "message") {
			kind, reason := classify(line)
			if kind == 0 {
				continue
			}
			mark := transcript.Mark{Offset: offset, At: program.Plausible(gjson.GetBytes(line, "timestamp").Time())}
			if !yield(milestone{mark, kind, plain.Clip(plain.Text(strings.TrimSpace(reason)), longestReason)}) {
				return
			}
		}
	}
}

func classify(line []byte) (kind milestoneKind, reason string) {
	r, whole := parse(line)
	field := func(path string) gjson.Result { return gjson.GetBytes(line, path) }
	switch {
	case r.sidechain:
	case r.kind == "attachment" && field("attachment.type").Str == "hook_stopped_continuation":
		return turnOver, "A hook stopped the turn: " + field("attachment.message").Str
	case r.kind == "queue-operation" && field("operation").Str == "enqueue":
		return promptQueued, ""
	case !whole:
	case r.kind == "assistant" && !r.fromClient:
		return progress, ""
	case r.kind == "assistant":
		return turnOver, ""
	case r.kind == "user" && !r.meta:
		return classifyUser(textOf(r.blocks()), r.isResult), ""
	case r.subtype == "informational" && field("preventContinuation").Bool():
		said, _, _ := strings.Cut(field("content").Str, "\n\nOriginal prompt:")
		return promptRefused, cmp.Or(field("promptSubmitEnding.ending.reason").Str, said)
	case r.subtype == "local_command" && field("commandOutcome.kind").Str == "failed":
		return turnOver, element(field("content").Str, "local-command-stderr")
	case r.subtype == "stop_hook_summary":
		// The errors include those of hooks that only failed, which blocks nothing.
		objects := field("hookErrors.#").Int() > field("failedHookErrorIndexes.#").Int() || field("hookAdditionalContext.#").Int() > 0
		if objects && !field("preventedContinuation").Bool() {
			return stopBlocked, field("hookErrors.0").Str
		}
		return turnOver, ""
	}
	return 0, ""
}

func classifyUser(text string, isResult bool) milestoneKind {
	const preface = 100
	switch {
	case isInterruption(text):
		return turnOver
	case strings.Contains(text[:min(len(text), preface)], "<teammate-message"):
		return teammateWrote
	case isResult, strings.HasPrefix(text, "<command-name>"), strings.HasPrefix(text, "<local-command-"):
		return progress
	}
	return promptTaken
}

func newestMilestone(path string) milestone {
	for m := range milestones(path) {
		if m.kind != promptQueued {
			return m
		}
	}
	return milestone{}
}

// endOfTurn is zero while a turn runs.
func endOfTurn(path string) time.Time {
	if m := newestMilestone(path); m.kind == turnOver || m.kind == promptRefused {
		return m.At
	}
	return time.Time{}
}

// Ending leaves out the ends that have an event.
func (events) Ending(client program.Observed) program.Ending {
	switch m := newestMilestone(client.Transcript); {
	case m.kind == promptRefused:
		return program.Ending{Mark: m.Mark, Reason: "A hook refused the prompt: " + m.reason}
	case m.kind == turnOver && m.reason != "":
		return program.Ending{Mark: m.Mark, Reason: m.reason}
	}
	return program.Ending{}
}

func (e events) Verdict(client program.Observed, on program.EventKind, at time.Time) program.Verdict {
	var since []milestone
	for m := range milestones(client.Transcript) {
		if m.At.Before(at.Truncate(time.Millisecond)) {
			break
		}
		since = append(since, m)
	}
	slices.Reverse(since)
	if on == program.TurnBegan {
		return verdictOnPrompt(since, sessionFile(client).Get("status").Exists())
	}
	return verdictOnStop(since, e.Presence(client).Doing == program.Working)
}

// verdictOnPrompt does not go by the client's status, which changes before the transcript gives the reason.
func verdictOnPrompt(since []milestone, recordsEachPrompt bool) program.Verdict {
	if at := slices.IndexFunc(since, func(m milestone) bool { return m.kind == promptRefused }); at >= 0 {
		return program.Verdict{Ruling: program.Overruled, Reason: since[at].reason}
	}
	switch {
	case slices.ContainsFunc(since, func(m milestone) bool { return m.kind == promptTaken || m.kind == promptQueued }):
		return program.Verdict{Ruling: program.Upheld}
	case recordsEachPrompt:
		return program.Verdict{Ruling: program.Undecided}
	}
	return program.Verdict{}
}

func verdictOnStop(since []milestone, busy bool) (verdict program.Verdict) {
	for _, m := range since {
		switch {
		case m.kind == teammateWrote, m.kind == stopBlocked && verdict.Ruling == 0:
			return program.Verdict{Ruling: program.Overruled, Reason: m.reason}
		case m.kind == progress, m.kind == promptTaken:
			return program.Verdict{Ruling: program.Upheld}
		case m.kind == turnOver:
			verdict.Ruling = program.Upheld
		}
	}
	if verdict.Ruling == 0 && busy {
		verdict.Ruling = program.Undecided
	}
	return verdict
}
