#!/bin/bash
# Stands in for Claude Code as it starts and ends. It notes how it was started, and takes no prompt.
note=$HOME/starts/$(date +%s%N)
printf '%s\0' "$PWD" "$@" >"$note.args"
env -0 >"$note.env"
session=s$$ source=startup
while [ $# -gt 0 ]; do
	case $1 in
	--resume) session=$2 source=resume ;;
	--session-id) session=$2 ;;
	--bad) echo "error: unknown option '--bad'" && exit 1 ;;
	--version) echo "2.1.358 (Claude Code)" && exit ;;
	--no-hooks) deaf=1 ;;
	esac
	shift
done
transcript=$HOME/.claude/projects/p/$session.jsonl
hook() {
	[ -n "$deaf" ] || printf '{"hook_event_name":"%s","session_id":"%s","cwd":"%s","transcript_path":"%s",%s}' "$1" "$session" "${PWD//\"/\\\"}" "$transcript" "$2" |
		CLAUDE_PID=$$ CLAUDE_CODE_ENTRYPOINT=cli CLAUDE_PROJECT_DIR=$PWD wakerelay-hook >/dev/null 2>&1
}
leave() {
	trap '' HUP TERM
	hook SessionEnd "\"reason\":\"$1\""
	exit
}
trap 'leave other' HUP TERM
rule=────────────────────────────────────────
hook SessionStart "\"source\":\"$source\""
printf 'This is %s.\n%s\n❯\302\240\n%s\n  ' "$session" $rule $rule
stty -echo
while read -r line; do
	[ "$line" != /exit ] || leave prompt_input_exit
done
leave other
