package wake

// Trigger is the event that caused a wake.
type Trigger string

// The triggers. Later releases may add more.
const (
	TriggerResponseComplete Trigger = "response_complete"
	TriggerQuestion         Trigger = "ask_user_question"
	TriggerQuestionAnswered Trigger = "ask_user_question_answered"
	TriggerPlanReady        Trigger = "plan_ready"
	TriggerPermission       Trigger = "permission_prompt"
	TriggerIdle             Trigger = "idle_prompt"
	TriggerAPIError         Trigger = "api_error"
	TriggerToolFailure      Trigger = "tool_failure"
	TriggerInterrupted      Trigger = "interrupted"
	TriggerPreCompact       Trigger = "pre_compact"
	TriggerSessionStart     Trigger = "session_start"
	TriggerSessionEnd       Trigger = "session_end"
	TriggerSessionLost      Trigger = "session_lost"
	TriggerStalled          Trigger = "stalled"
	TriggerStartupBlocked   Trigger = "startup_blocked"
	TriggerSubagentComplete Trigger = "subagent_complete"
	TriggerToolUsed         Trigger = "tool_used"
	TriggerGuardDenied      Trigger = "guard_denied"
	// TriggerHostLost is another host of the fleet that has fallen silent.
	TriggerHostLost Trigger = "host_lost"
	// TriggerNotice is a message for people from an orchestrator, or a test.
	TriggerNotice Trigger = "notice"
	// TriggerLooping is an agent whose same tool call has failed five times in a row.
	TriggerLooping Trigger = "looping"
	// TriggerSent records keys that were sent to the agent.
	TriggerSent Trigger = "sent"
	// TriggerStarted, TriggerRestarted and TriggerEnded record who did that to the agent.
	TriggerStarted   Trigger = "started"
	TriggerRestarted Trigger = "restarted"
	TriggerEnded     Trigger = "ended"
	// TriggerPostCompact is the end of a compaction outside a turn.
	TriggerPostCompact Trigger = "post_compact"
)

// Audience says which destinations get a trigger's wakes without asking for them by name.
type Audience int

// The audiences.
const (
	// ToEveryone is for a wake that needs someone.
	ToEveryone Audience = iota
	// ToOrchestrators is for a wake that needs someone, but that a person has probably caused.
	ToOrchestrators
	// ToPeople is for a wake that an orchestrator has probably caused.
	ToPeople
	// ForInformation asks nothing of anyone. Only orchestrators get it, and it is never escalated.
	ForInformation
)

// Defaults is what holds for a trigger's wakes, unless the code that raises one knows better.
type Defaults struct {
	Status Status
	// Noise, if set, says why the wakes are stored but not routed.
	Noise    string
	Audience Audience
	// EndsTurn is true when the agent's turn is over with the wake.
	EndsTurn bool
}

// triggers is an array, not a map, so that it costs a hook nothing at start-up.
var triggers = [...]struct {
	Trigger
	Defaults
}{
	{TriggerResponseComplete, Defaults{Status: StatusTaskComplete, EndsTurn: true}},
	{TriggerQuestion, Defaults{Status: StatusQuestion}},
	{TriggerQuestionAnswered, Defaults{Status: StatusAnswered, Audience: ForInformation}},
	{TriggerPlanReady, Defaults{Status: StatusPlanReady}},
	{TriggerPermission, Defaults{Status: StatusPermission}},
	{TriggerIdle, Defaults{Status: StatusAttention}},
	{TriggerAPIError, Defaults{Status: StatusAPIError, EndsTurn: true}},
	{TriggerToolFailure, Defaults{Status: StatusToolFailure}},
	{TriggerInterrupted, Defaults{Status: StatusInterrupted, Audience: ToOrchestrators, EndsTurn: true}},
	{TriggerPreCompact, Defaults{Status: StatusCompacting, Audience: ForInformation}},
	{TriggerSessionStart, Defaults{Status: StatusSessionStart, Noise: "a session's start"}},
	{TriggerSessionEnd, Defaults{Status: StatusSessionEnd}},
	{TriggerSessionLost, Defaults{Status: StatusSessionLost}},
	{TriggerHostLost, Defaults{Status: StatusHostLost}},
	{TriggerStalled, Defaults{Status: StatusStalled}},
	{TriggerSubagentComplete, Defaults{Status: StatusSubagentComplete, Noise: "a subagent's stop"}},
	{TriggerToolUsed, Defaults{Status: StatusToolUsed, Noise: "tool use"}},
	{TriggerGuardDenied, Defaults{Status: StatusGuardDenied}},
	{TriggerNotice, Defaults{Status: StatusNotice, Audience: ToPeople}},
	{TriggerLooping, Defaults{Status: StatusLooping}},
	{TriggerSent, Defaults{Status: StatusSent, Noise: "a record of a send"}},
	{TriggerStartupBlocked, Defaults{Status: StatusStartupBlocked}},
	{TriggerStarted, Defaults{Status: StatusLifecycle, Noise: "a record of a start"}},
	{TriggerRestarted, Defaults{Status: StatusLifecycle, Noise: "a record of a restart"}},
	{TriggerEnded, Defaults{Status: StatusLifecycle, Noise: "a record of an end"}},
	{TriggerPostCompact, Defaults{Status: StatusCompacted, Audience: ForInformation}},
}

// Triggers lists every trigger that this release emits.
func Triggers() []Trigger {
	all := make([]Trigger, len(triggers))
	for i, row := range triggers {
		all[i] = row.Trigger
	}
	return all
}

// Defaults is the zero value for a trigger that this release does not know.
func (t Trigger) Defaults() Defaults {
	for _, row := range triggers {
		if row.Trigger == t {
			return row.Defaults
		}
	}
	return Defaults{}
}
