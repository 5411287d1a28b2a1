#!/bin/sh
# Plays two recorded Claude Code turns to the real programs in $1, inside one scratch folder.
set -eu
bin=$(cd "$1" && pwd)
recording=$(cd "$(dirname "$0")/recordings/current" && pwd)
scratch=$(mktemp -d /tmp/wakerelay-demo.XXXXXX)
cd "$scratch"

run() { env -i HOME="$scratch" PATH="$bin:/usr/bin:/bin" ${GOCOVERDIR:+"GOCOVERDIR=$GOCOVERDIR"} "$@"; }
trap 'run wakerelay stop 2>/dev/null; rm -rf "$scratch"' EXIT
step() { printf '\n== %s\n' "$*"; }
# event N plays the Nth recorded event; written N lets the transcript reach the end of the Nth turn.
event() {
	sed -n "$1s|\"transcript.jsonl\"|\"$scratch/transcript.jsonl\"|p" "$recording/events.jsonl" |
		run CLAUDE_CODE_ENTRYPOINT=cli wakerelay-hook
}
written() { awk -v last="$1" '/"content":"play:/ { turn++ } turn <= last' "$recording/transcript.jsonl" >transcript.jsonl; }
received() {
	tries=0
	until [ -f "wake.$1" ]; do
		[ $((tries += 1)) -lt 600 ] || exit 1
		sleep 0.05
	done
	cat "wake.$1"
}

mkdir -p .config/wakerelay
cat >.config/wakerelay/config.toml <<'CONFIG'
[destinations.orchestrator]
type = "command"
command = ["sh", "-c", 'cat >incoming && mv incoming "wake.$1"', "sh", "{id}"]

[destinations.desktop]
type = "desktop"
enabled = false
CONFIG
next() { run wakerelay wait --cursor demo --timeout 30s | sed -n 's/^wake_id: //p'; }

step "An agent finishes a turn, and the orchestrator command receives:"
event 1 && event 2 && written 1 && event 3
received "$(next)"

step "It asks a question, and its hook waits:"
event 15 && event 16
(event 17 >decision && event 18) &
question=$(next)
received "$question"

step "wakerelay answer $question --reply 2"
run wakerelay answer "$question" --reply 2
wait
echo "The agent gets: $(sed 's/.*"answers"://; s/}}*$/}/' decision)"

written 4 && event 19
next >/dev/null && received "$(next)" >/dev/null
step "wakerelay status"
run wakerelay status
