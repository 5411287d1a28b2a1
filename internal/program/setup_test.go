package program

import "testing"

func TestTheHookSeesOnlyTheCallsThatItNeeds(t *testing.T) {
	for want, guarding := range map[string]Guarding{
		"^ask$":            {RuleTools: []string{"read"}},
		"^(ask|run|edit)$": {On: true},
		"*":                {On: true, RuleTools: []string{"read"}},
	} {
		if got := guarding.Pattern("ask", "run", "edit"); got != want {
			t.Errorf("%+v gives %q, want %q", guarding, got, want)
		}
	}
}
