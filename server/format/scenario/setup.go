package scenario

import "lockstep/server/format/script"

// parseQueries reads a block of plain SQL.
func parseQueries(block fence) ([]Query, *Error) {
	inputs, fault := script.Split(block.body)
	if fault != nil {
		return nil, faultIn(block.body, block.Open+1, fault)
	}
	var queries []Query
	line, counted := block.Open+1, 0
	for _, input := range inputs {
		for _, action := range input.Actions {
			if action.Offset > counted {
				line, counted = lineIn(block.body[counted:], line, action.Offset-counted), action.Offset
			}
			if action.Verb != script.Query || action.SQL == "" || prompt.MatchString(action.SQL) {
				return nil, errorAt(line, "this block holds plain SQL; move prompts and commands to a block of steps")
			}
			queries = append(queries, Query{Line: line, SQL: action.SQL})
		}
	}
	return queries, nil
}
