package shell

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// scope is what a subshell copies.
type scope struct {
	dir, oldDir string
	variables   map[string][]string
	exported    []string
	positional  []string
	// stuckIn is the folder that the shell stays in after a cd that will fail.
	stuckIn string
	// These are `set -e` and `set -u`.
	exitsOnError, noUnset bool
	// sourcedUnknown is set once unseen code has run in this shell, and may have set any variable.
	sourcedUnknown bool
}

type walker struct {
	scope
	script    *Script
	functions map[string]*syntax.Stmt
	aliases   map[string]string
	// links has the symbolic links that the script made so far.
	links map[string]string
	// askGit is set for a simulation.
	askGit       func(*Command) string
	lastArgument string
	// files has what the script wrote so far.
	files                  map[string]string
	steps, depth, expanded int
}

func (w *walker) fail(err error) {
	if w.script.Err == nil {
		w.script.Err = err
	}
}

func (w *walker) exhausted() bool {
	over := w.steps > maxSteps || w.depth > maxDepth || w.expanded > maxExpanded
	if over {
		w.fail(errTooComplex)
	}
	return over
}

// source, like the other walking methods, returns what the commands print.
func (w *walker) source(source, stdin string) string {
	w.expanded += 8 * len(source)
	if w.exhausted() {
		return Unknown
	}
	file, err := parse(source)
	if err != nil {
		w.fail(err)
	}
	if file == nil {
		return Unknown
	}
	if w.depth == 0 && err == nil && strings.Contains(source, "#") {
		syntax.Walk(file, func(node syntax.Node) bool {
			if comment, ok := node.(*syntax.Comment); ok {
				w.script.Comments = append(w.script.Comments, comment.Text)
			}
			return true
		})
	}
	return w.statements(file.Stmts, stdin)
}

func (w *walker) statements(list []*syntax.Stmt, stdin string) string {
	var out strings.Builder
	for _, statement := range list {
		wasStuck := w.stuckIn != ""
		out.WriteString(w.statement(statement, stdin))
		// What follows a failed cd after ";" runs in the old folder.
		if w.stuckIn != "" && !wasStuck {
			w.dir, w.stuckIn = w.stuckIn, ""
		}
	}
	return out.String()
}

func (w *walker) subshell(run func() string) string {
	outer := w.scope
	w.steps += len(outer.variables) / 16
	w.variables, w.exported = maps.Clone(outer.variables), slices.Clone(outer.exported)
	defer func() { w.scope = outer }()
	return run()
}

func (w *walker) statement(statement *syntax.Stmt, stdin string) string {
	w.steps++
	w.depth++
	defer func() { w.depth-- }()
	if statement == nil || w.exhausted() {
		return Unknown
	}
	stdin, targets := w.redirections(statement.Redirs, stdin)
	before := len(w.script.Commands)
	out := w.command(statement.Cmd, stdin)
	w.expanded += len(out)
	if len(targets) > 0 && len(w.script.Commands) == before {
		w.script.Commands = append(w.script.Commands, &Command{Dir: w.dir})
	}
	for _, target := range targets {
		if target.Content = Unknown; target.takesOutput {
			target.Content, out = out, ""
		}
		command := w.script.Commands[len(w.script.Commands)-1]
		if target.Path != "/dev/null" && (!target.Appends || IsDisk(target.Path)) {
			command.harm(Overwrites, target.Path)
		}
		w.change(command, target.Change)
	}
	return out
}

func (w *walker) command(command syntax.Command, stdin string) string {
	switch command := command.(type) {
	case nil:
	case *syntax.CallExpr:
		return w.call(command, stdin)
	case *syntax.BinaryCmd:
		return w.chain(command, stdin)
	case *syntax.Block:
		return w.statements(command.Stmts, stdin)
	case *syntax.Subshell:
		return w.subshell(func() string { return w.statements(command.Stmts, stdin) })
	case *syntax.DeclClause:
		w.declare(command)
	case *syntax.FuncDecl:
		w.define(command)
	case *syntax.ForClause:
		w.loop(command)
		return Unknown
	case *syntax.WhileClause:
		w.while(command, stdin)
		return Unknown
	case *syntax.TestClause:
		w.tested(command)
		w.inside(command)
		return Unknown
	case *syntax.CaseClause:
		w.tested(command.Word)
		w.inside(command)
		return Unknown
	default:
		w.inside(command)
		return Unknown
	}
	return ""
}

// chain follows a && b || c and a | b. The tree leans left; it is flattened so that a long list is not a deep one.
func (w *walker) chain(last *syntax.BinaryCmd, stdin string) string {
	isPipe := func(link *syntax.BinaryCmd) bool { return link.Op == syntax.Pipe || link.Op == syntax.PipeAll }
	list := []*syntax.Stmt{last.Y}
	first := last.X
	for {
		link, ok := first.Cmd.(*syntax.BinaryCmd)
		if !ok || isPipe(link) != isPipe(last) || len(first.Redirs) > 0 {
			break
		}
		list, first = append(list, link.Y), link.X
	}
	list = append(list, first)
	slices.Reverse(list)
	if !isPipe(last) {
		var out strings.Builder
		for _, link := range list {
			out.WriteString(w.statement(link, stdin))
			w.sifted(link)
		}
		return out.String()
	}
	for _, stage := range list {
		stdin = w.subshell(func() string { return w.statement(stage, stdin) })
	}
	return stdin
}

// inside follows the commands within a construct that needs no care of its own: if, while, case, [[ ]], ${a:-$(b)}.
func (w *walker) inside(outer syntax.Node) {
	syntax.Walk(outer, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Stmt:
			w.statement(node, Unknown)
			w.sifted(node)
		case *syntax.CmdSubst:
			w.substitute(node)
		case *syntax.CStyleLoop, *syntax.ArithmCmd, *syntax.LetClause:
			w.counted(node)
			return true
		default:
			return true
		}
		return false
	})
}

func (w *walker) define(function *syntax.FuncDecl) {
	if function.Name == nil {
		w.inside(function)
		return
	}
	if w.functions == nil {
		w.functions = map[string]*syntax.Stmt{}
	}
	w.functions[function.Name.Value] = function.Body
}

func (w *walker) loop(loop *syntax.ForClause) {
	each, ok := loop.Loop.(*syntax.WordIter)
	if !ok || each.Name == nil {
		w.inside(loop)
		return
	}
	items := w.fields(each.Items)
	if w.simulates() && mentions(loop, "git") {
		items = w.onDisk(items) // each repository has to be asked by itself
	}
	if len(items) == 0 {
		items = []string{Unknown}
	}
	for _, item := range items {
		w.set(each.Name.Value, item)
		w.statements(loop.Do, Unknown)
	}
}

// while gives a loop such as `while read name` the lines of its input one by one.
func (w *walker) while(loop *syntax.WhileClause, stdin string) {
	if stdin == "" || !w.simulates() {
		stdin = Unknown
	}
	for line := range strings.Lines(stdin) {
		w.statements(loop.Cond, line)
		w.statements(loop.Do, Unknown)
	}
}

func (w *walker) set(name string, values ...string) {
	if w.variables == nil {
		w.variables = map[string][]string{}
	}
	w.variables[name] = values
}

func (w *walker) export(name string) {
	if !slices.Contains(w.exported, name) {
		w.exported = append(w.exported, name)
	}
}

func (w *walker) importEnv(env []string) {
	for _, pair := range env {
		name, value, _ := strings.Cut(pair, "=")
		w.set(name, value)
		w.export(name)
	}
}

func (w *walker) environment() []string {
	var env []string
	w.steps += len(w.exported) / 16
	for _, name := range w.exported {
		if values, ok := w.variables[name]; ok {
			env = append(env, name+"="+strings.Join(values, " "))
		}
	}
	return env
}

func (w *walker) assign(assign *syntax.Assign) {
	if assign.Name == nil || assign.Naked {
		w.text(assign.Value)
		return
	}
	var values []string
	if assign.Append {
		values = slices.Clone(w.lookup(assign.Name.Value))
		w.steps += len(values) / 16
	}
	if assign.Array == nil {
		values = []string{strings.Join(values, " ") + w.text(assign.Value)}
		w.expanded += len(values[0])
	} else {
		for _, element := range assign.Array.Elems {
			values = append(values, w.fields([]*syntax.Word{element.Value})...)
		}
	}
	w.set(assign.Name.Value, values...)
}

func (w *walker) declare(clause *syntax.DeclClause) {
	exports := clause.Variant.Value == "export"
	for _, assign := range clause.Args {
		w.assign(assign)
		if assign.Name == nil {
			exports = exports || assign.Value != nil && assign.Value.Lit() == "-x"
		} else if exports {
			w.export(assign.Name.Value)
		}
	}
}

type target struct {
	Change
	takesOutput bool
}

func (w *walker) redirections(list []*syntax.Redirect, stdin string) (string, []target) {
	var targets []target
	for _, redirect := range list {
		if redirect.Op == syntax.Hdoc || redirect.Op == syntax.DashHdoc {
			stdin = w.heredoc(redirect)
			continue
		}
		word := w.text(redirect.Word)
		_, notNumber := strconv.Atoi(word)
		switch op := redirect.Op; {
		case op == syntax.WordHdoc:
			stdin = word + "\n"
		case op == syntax.RdrIn:
			stdin = w.read(w.dir, word)
		case op == syntax.DplIn, op == syntax.DplOut && (notNumber == nil || word == "-"):
		default:
			change := Change{Path: Resolve(w.dir, word), Appends: strings.Contains(op.String(), ">>")}
			targets = append(targets, target{change, redirect.N == nil || redirect.N.Value == "1"})
		}
	}
	return stdin, targets
}

func (w *walker) change(command *Command, change Change) {
	if strings.HasPrefix(change.Path, "/dev/") {
		return
	}
	command.Changes = append(command.Changes, change)
	if w.files == nil {
		w.files = map[string]string{}
	}
	if change.Appends {
		change.Content = w.read("", change.Path) + change.Content
	}
	w.files[change.Path] = change.Content
}

func (w *walker) read(dir, name string) string {
	if name == "/dev/null" {
		return ""
	}
	if content, ok := w.files[Resolve(dir, name)]; ok {
		w.expanded += len(content)
		return content
	}
	return Unknown
}
