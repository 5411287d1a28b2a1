package main

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func readText(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func cells(row string) []string { return strings.Split(strings.Trim(row, "| "), " | ") }

func TestTheDocsTableSaysWhatEachAdapterStates(t *testing.T) {
	page, installer := readText(t, "../../docs/programs.md"), readText(t, "../../.ci/install")
	rows := regexp.MustCompile(`(?m)^\| .*`).FindAllString(page, len(programs())+1)
	head := cells(rows[0])
	for _, adapter := range programs() {
		at := slices.IndexFunc(rows, func(row string) bool { return cells(row)[1] == "`"+adapter.Name+"`" })
		if at < 0 {
			t.Fatalf("the table has no row for %s", adapter.Name)
		}
		row, can := cells(rows[at]), adapter.Can
		for column, able := range map[string]bool{
			"Answer without keys": can.AnswerWithoutKeys, "Answer by keys": can.AnswerByKeys, "Type": can.Type, "Guard": can.DenyCalls,
			"Continue a turn": can.ContinueTurn, "Questions": can.AskQuestions, "Plans": can.ProposePlans,
			"Subagents": can.RunSubagents, "Context pressure": can.ReportContext,
		} {
			if got := row[slices.Index(head, column)]; got != map[bool]string{true: "yes", false: "no"}[able] {
				t.Errorf("%s, %s: the table says %q", adapter.Name, column, got)
			}
		}
		for version := range strings.SplitSeq(row[slices.Index(head, "Versions tried")], ", ") {
			if !strings.Contains(installer, "@"+version) {
				t.Errorf("%s: the tests do not install version %s", adapter.Name, version)
			}
		}
	}
}
