package protocol

import (
	"cmp"
	"slices"
	"strconv"
)

// The events in this file are the state that sessions share: locks and committed rows.

// Target is something that can be locked.
type Target struct {
	ID          string `json:"id"`
	Kind        string `json:"kind" ts:"'advisory' | 'table' | 'index' | 'row' | 'transaction' | 'snapshot' | 'pool' | 'replication' | 'other'"`
	Name        string `json:"name"`
	Label       string `json:"label"`
	Database    string `json:"database,omitempty"`
	Row         string `json:"row,omitempty"`
	Routine     bool   `json:"routine,omitempty"`
	IsOnStandby bool   `json:"standby,omitempty"`
}

// Locks is the lock table, in words and as pg_locks shows it.
type Locks struct {
	Locks     []Lock      `json:"locks"`
	Query     string      `json:"query"`
	Columns   []string    `json:"columns"`
	Rows      [][]*string `json:"rows"`
	Truncated bool        `json:"truncated,omitempty"`
}

// Lock is a target with those who hold it and those who want it.
type Lock struct {
	Target
	Holders []Request `json:"holders"`
	Waiters []Request `json:"waiters"`
}

// Request is one session's interest in a lock.
type Request struct {
	Session string `json:"session"`
	Mode    string `json:"mode"`
	// Server is the pooler's server connection whose lock it is. Session is whoever has that now, or else its name.
	Server int `json:"server,omitempty"`
}

// Tables is the committed content of the scenario's tables.
type Tables struct {
	Tables []Table `json:"tables"`
}

// Table is one table's committed rows. Stale says why they could not be read now.
type Table struct {
	Name    string      `json:"name"`
	Columns []string    `json:"columns"`
	Rows    [][]*string `json:"rows"`
	// Key has the indexes of the columns that tell one row from another, if a constraint says which.
	Key     []int  `json:"key,omitempty"`
	Omitted int    `json:"omitted,omitempty"`
	Stale   string `json:"stale,omitempty" ts:"'locked' | 'large' | 'unreadable'"`
	// Digest stands for all the rows, in an outcome whose table is not shown whole.
	Digest string `json:"digest,omitempty"`
}

// Sort orders the rows by their values, since an UPDATE moves a row to the end.
func (t Table) Sort() {
	slices.SortStableFunc(t.Rows, func(a, b []*string) int { return slices.CompareFunc(a, b, compareCells) })
}

func compareCells(a, b *string) int {
	left, right := *cmp.Or(a, new("")), *cmp.Or(b, new(""))
	leftNumber, _ := strconv.ParseFloat(left, 64)
	rightNumber, _ := strconv.ParseFloat(right, 64)
	return cmp.Or(cmp.Compare(leftNumber, rightNumber), cmp.Compare(left, right))
}
