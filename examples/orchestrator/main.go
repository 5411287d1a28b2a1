// Command orchestrator leads running agents through a plan, with nothing but wakerelay's commands.
//
//	orchestrator --allow 'go test \S+' --allow 'git (status|diff)' plan.txt
//
// Each line of the plan is "AGENT: instruction". An agent gets its instructions one after another, and the agents
// work side by side. A shell command that an --allow matches in full is allowed, and any other request is denied.
// Questions and plans are left for a person. At the end it prints the report, and exits 1 if an agent did not finish.
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/wakerelay/wakerelay/wake"
)

func main() {
	var rules policy
	flag.Func("allow", "a regular `expression` for a whole shell command that agents may run", func(text string) error {
		rule, err := regexp.Compile(`^(?:` + text + `)$`)
		rules = append(rules, rule)
		return err
	})
	flag.Parse()
	if flag.NArg() != 1 {
		log.Fatal("usage: orchestrator [--allow EXPRESSION]... PLAN")
	}
	plan, err := readPlan(flag.Arg(0))
	if err != nil {
		log.Fatal(err)
	}

	began := time.Now()
	var agents sync.WaitGroup
	var unfinished atomic.Bool
	for agent, instructions := range plan {
		agents.Go(func() {
			for _, instruction := range instructions {
				if err := lead(agent, instruction, rules); err != nil {
					log.Printf("%s stops here: %v", agent, err)
					unfinished.Store(true)
					return
				}
			}
		})
	}
	agents.Wait()

	report, err := wakerelay("report", "--since", began.Format(time.RFC3339))
	if err != nil {
		log.Fatal(err)
	}
	if fmt.Print(report); unfinished.Load() {
		os.Exit(1)
	}
}

func readPlan(path string) (map[string][]string, error) {
	text, err := os.ReadFile(path)
	plan := map[string][]string{}
	for line := range strings.Lines(strings.TrimPrefix(string(text), "\ufeff")) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		agent, instruction, found := strings.Cut(line, ":")
		if agent = strings.TrimSpace(agent); !found {
			return nil, fmt.Errorf("%s: %q is not AGENT: instruction", path, line)
		}
		plan[agent] = append(plan[agent], strings.TrimSpace(instruction))
	}
	return plan, err
}

// lead gives an agent one instruction, and deals with its wakes until the work is done.
func lead(agent, instruction string, rules policy) error {
	const mostRetries, pause = 3, time.Minute
	w, err := send(agent, instruction)
	for retries := 0; err == nil; {
		log.Print(w.Brief())
		switch {
		case w.Trigger == wake.TriggerResponseComplete && w.Status != wake.StatusQuestion:
			_, err = wakerelay("ack", w.ID) // Nobody needs to be told of it later.
			return err
		case w.Status == wake.StatusAPIOverloaded && retries < mostRetries:
			retries++
			time.Sleep(pause)
			w, err = send(agent, "continue")
			continue
		case w.Trigger == wake.TriggerAPIError, w.Trigger == wake.TriggerInterrupted, w.State == wake.StateTerminated:
			return errors.New(string(w.Status)) // It stays unacknowledged, so that it reaches a person.
		case w.Trigger == wake.TriggerPermission:
			rules.answer(w)
		}
		w, err = readWake("wait", "--json", "--agent", w.Session.Handle, "--after", w.ID)
	}
	return err
}

// send returns the wake that ends or blocks the instruction's turn.
func send(agent, instruction string) (wake.Wake, error) {
	return readWake("send", "--wait", "--json", "--", agent, "type", instruction)
}

// policy lists the shell commands that are allowed.
type policy []*regexp.Regexp

func (p policy) answer(w wake.Wake) {
	decision := []string{"--deny", "Nobody is here to approve that. Go on without it, and say what is left."}
	// A rule with a wildcard must not let a second command through, so anything that the shell would expand or chain is denied.
	if command, saysAll := w.Prompt.Subject(); saysAll && w.Prompt.SubjectKey == "command" && !strings.ContainsAny(command, ";&|<>`$()\n") {
		if at := slices.IndexFunc(p, func(rule *regexp.Regexp) bool { return rule.MatchString(command) }); at >= 0 {
			decision = []string{"--allow", "--note", "it matches " + p[at].String()}
		}
	}
	if _, err := wakerelay(append([]string{"answer", w.ID}, decision...)...); err != nil {
		log.Print(err) // Someone else may have been first. Either way, the agent's next wake tells how it goes on.
	}
}

func readWake(args ...string) (w wake.Wake, err error) {
	output, err := wakerelay(args...)
	if err == nil {
		err = json.Unmarshal([]byte(output), &w)
	}
	return w, err
}

func wakerelay(args ...string) (string, error) {
	command := exec.Command("wakerelay", args...)
	command.Env, command.Stderr = append(os.Environ(), "WAKERELAY_ACTOR=orchestrator"), os.Stderr
	output, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("wakerelay %s: %w", args[0], err)
	}
	return string(output), nil
}
