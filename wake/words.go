package wake

// Status is a wake's headline for people.
type Status string

// The statuses. Later releases may add more.
const (
	StatusTaskComplete     Status = "task_complete"
	StatusReviewComplete   Status = "review_complete"
	StatusQuestion         Status = "question"
	StatusPlanReady        Status = "plan_ready"
	StatusPermission       Status = "permission"
	StatusLimitReached     Status = "session_limit_reached"
	StatusAPIError         Status = "api_error"
	StatusAPIOverloaded    Status = "api_error_overloaded"
	StatusAnswered         Status = "answered"
	StatusAttention        Status = "attention" // idle, or a dialog that the client did not describe
	StatusToolFailure      Status = "tool_failure"
	StatusInterrupted      Status = "interrupted"
	StatusCompacting       Status = "compacting"
	StatusSessionStart     Status = "session_start"
	StatusSessionEnd       Status = "session_end"
	StatusSessionLost      Status = "session_lost"
	StatusHostLost         Status = "host_lost"
	StatusStalled          Status = "stalled"
	StatusSubagentComplete Status = "subagent_complete"
	StatusToolUsed         Status = "tool_used"
	StatusGuardDenied      Status = "guard_denied"
	StatusNotice           Status = "notice"
	StatusSent             Status = "sent"
	StatusStartupBlocked   Status = "startup_blocked"
	StatusLifecycle        Status = "lifecycle"
	StatusCompacted        Status = "compacted"
	StatusLooping          Status = "looping"
)

// Statuses lists every status that this release emits.
func Statuses() []Status {
	return []Status{
		StatusTaskComplete, StatusReviewComplete, StatusQuestion, StatusPlanReady, StatusPermission,
		StatusLimitReached, StatusAPIError, StatusAPIOverloaded, StatusAnswered, StatusAttention,
		StatusToolFailure, StatusInterrupted, StatusCompacting, StatusSessionStart, StatusSessionEnd,
		StatusSessionLost, StatusHostLost, StatusStalled, StatusSubagentComplete, StatusToolUsed, StatusGuardDenied,
		StatusNotice, StatusSent, StatusCompacted, StatusLooping,
		StatusStartupBlocked, StatusLifecycle,
	}
}

// State is what the agent was doing when the wake was made.
type State string

// The states.
const (
	StateIdle            State = "idle"
	StateWorking         State = "working"
	StateAwaitingInput   State = "awaiting_user_input"
	StatePermission      State = "permission_prompt"
	StateMenu            State = "menu"
	StateAnswerSubmitted State = "answer_submitted"
	StateError           State = "error"
	StateTerminated      State = "terminated"
)

// PromptKind says which of a Prompt's fields are set.
type PromptKind string

// The kinds of prompt.
const (
	PromptQuestion   PromptKind = "question"
	PromptPermission PromptKind = "permission"
	PromptPlan       PromptKind = "plan"
)

// PressureLevel grades a ContextPressure.
type PressureLevel string

// The levels of context pressure.
const (
	PressureOK       PressureLevel = "ok"
	PressureWarning  PressureLevel = "warning"
	PressureCritical PressureLevel = "critical"
)

// ToolOutcome is how a tool call ended.
type ToolOutcome string

// The outcomes of a tool call.
const (
	ToolSucceeded   ToolOutcome = "succeeded"
	ToolFailed      ToolOutcome = "failed"
	ToolInterrupted ToolOutcome = "interrupted"
	ToolDenied      ToolOutcome = "denied"
	// ToolExcepted is a call that the guard let through on an exception token.
	ToolExcepted ToolOutcome = "excepted"
	// ToolRunning is the call that a stalled agent waits for.
	ToolRunning ToolOutcome = "running"
)

// RecoveryStep is what recovery does next.
type RecoveryStep string

// The steps of recovery.
const (
	RecoveryPrompt  RecoveryStep = "prompt"
	RecoveryRestart RecoveryStep = "restart"
	RecoveryGaveUp  RecoveryStep = "gave_up"
)

// Scope is where a Grant would hold.
type Scope string

// The scopes. Later releases may add more.
const (
	ScopeSession    Scope = "session"
	ScopeRepository Scope = "repository"
	ScopeProject    Scope = "project"
	ScopeUser       Scope = "user"
)

func (s Scope) inWords() string {
	switch s {
	case ScopeSession:
		return "in this session"
	case ScopeRepository:
		return "in every worktree of this repository"
	case ScopeProject:
		return "for everyone who shares this project's settings"
	case ScopeUser:
		return "in every project of this user"
	}
	return "in an unknown place"
}
