package search

import (
	"slices"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
)

// CEL charges for a call only after making it. So an expression must have no way to build a value that is
// far larger than the letter, and hand that to one call. These are the ways, and no filter needs them.

var (
	macros           = cel.Macros(cel.HasMacro, cel.AllMacro, cel.ExistsMacro, cel.ExistsOneMacro, cel.FilterMacro)
	growingFunctions = []string{"replace", "join", "format"}
)

// bounds implements cel.ASTValidator.
type bounds struct{}

func (bounds) Name() string { return "redrive.bounds" }

func (bounds) Validate(_ *cel.Env, _ cel.ValidatorConfig, checked *ast.AST, issues *cel.Issues) {
	for _, e := range ast.MatchDescendants(ast.NavigateAST(checked), ast.AllMatcher()) {
		switch e.Kind() {
		case ast.CallKind:
			call := e.AsCall()
			if name := call.FunctionName(); slices.Contains(growingFunctions, name) {
				issues.ReportErrorAtID(e.ID(), "%s is not offered", name)
			} else if name == "matches" && call.Args()[len(call.Args())-1].Kind() != ast.LiteralKind {
				issues.ReportErrorAtID(e.ID(), "a pattern must be written out")
			}
		case ast.ListKind, ast.MapKind:
			if len(ast.MatchDescendants(e, ast.KindMatcher(ast.IdentKind))) > 0 && !isStepOfFilter(e) {
				issues.ReportErrorAtID(e.ID(), "a list or a map may hold only constants")
			}
		default:
		}
	}
}

// isStepOfFilter reports whether a list is the one by which filter adds an item to its result.
func isStepOfFilter(list ast.NavigableExpr) bool {
	parent, found := list.Parent()
	return found && parent.Kind() == ast.CallKind && parent.AsCall().FunctionName() == operators.Add && parent.AsCall().Args()[0].AsIdent() == "@result"
}
