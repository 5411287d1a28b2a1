package guard

import (
	"slices"
	"strings"

	"github.com/wakerelay/wakerelay/internal/guard/shell"
)

// forgeCommand is a call of gh or glab, such as `gh pr create`.
type forgeCommand struct {
	shell.Options
	noun, verb  string
	title, body string
}

func parseForge(s *step) forgeCommand {
	var command forgeCommand
	if words := shell.ParseOptions(s.Args, "R,repo=").Operands; len(words) > 1 {
		command.noun, command.verb = words[0], words[1]
	}
	spec := "R,repo= t,title= b,body= F,body-file= "
	switch {
	case s.Name == "glab":
		spec = "R,repo= t,title= d,description= m,message= N,notes="
	case command.noun == "release":
		spec += "n,notes= notes-file="
	case command.verb == "merge":
		spec += "subject= m,merge s,squash r,rebase A,author-email="
	case command.verb == "close" || command.verb == "reopen":
		spec += "c,comment="
	case command.verb != "review":
		spec += "B,base= H,head= l,label= r,reviewer= a,assignee= m,milestone= p,project= T,template= f,fill w,web"
	}
	command.Options = shell.ParseOptions(s.Args, spec)
	if command.Has("help", "h") {
		return forgeCommand{}
	}
	command.title = command.Value("title") + command.Value("subject")
	command.body = command.Value("body") + command.Value("notes") + command.Value("description") + command.Value("message")
	if name := command.Value("body-file") + command.Value("notes-file"); name != "" {
		command.body = s.contentOf(s.Dir, name)
	}
	return command
}

func (c forgeCommand) creates() bool {
	return c.noun == "pr" && (c.verb == "create" || c.verb == "new")
}

func (c forgeCommand) edits() bool { return c.noun == "pr" && c.verb == "edit" }

func checkPRTitle(r *run, s *step) {
	if pr := parseForge(s); pr.creates() || pr.edits() {
		r.conventionalTitle(pr.title)
		r.lengths(pr.title, r.PullRequest.TitleMax)
	}
}

func checkPRBody(r *run, s *step) {
	pr := parseForge(s)
	given := pr.Has("body", "body-file")
	filled := !given && pr.Has("fill", "fill-first", "fill-verbose", "web", "template")
	if writesBody := pr.creates() && !filled || pr.edits() && given; !writesBody {
		return
	}
	r.forbidden(pr.body)
	if strings.TrimSpace(pr.body) == "" {
		r.found("The pull request has no body.")
	}
	for _, section := range r.PullRequest.Sections {
		if shell.Known(pr.body) && !hasHeading(pr.body, section) {
			r.found("The body has no heading %q.", section)
		}
	}
}

func hasHeading(body, heading string) bool {
	const decoration = "#: \t\r\n"
	for line := range strings.Lines(body) {
		if strings.HasPrefix(line, "#") && strings.EqualFold(strings.Trim(line, decoration), strings.Trim(heading, decoration)) {
			return true
		}
	}
	return false
}

func checkMergeMethod(r *run, s *step) {
	merge := parseForge(s)
	allowed := slices.ContainsFunc(r.MergeMethods, func(method string) bool { return merge.Has(method) })
	if merge.verb == "merge" && !allowed && !merge.Has("disable-auto") {
		r.found("The merge method must be one of: %s.", strings.Join(r.MergeMethods, ", "))
	}
}

func checkMergeAdmin(r *run, s *step) {
	if merge := parseForge(s); merge.Has("admin") && merge.Value("admin") != "false" {
		r.found("--admin merges without the required checks and reviews.")
	}
}

func checkMergeMessage(r *run, s *step) {
	var message string
	if s.git != nil {
		message = gitMessage(s)
	} else {
		merge := parseForge(s)
		message = merge.title + "\n\n" + merge.body
	}
	r.conventionalTitle(message)
	r.lengths(message, r.Commit.TitleMax)
	r.forbidden(message)
}
