package protocol

// Exploring starts a search.
type Exploring struct {
	Claims    []Claim `json:"claims"`
	MaxOrders int     `json:"max_orders"`
	Seconds   float64 `json:"seconds"`
	// Variants names a challenge's further sets of data.
	Variants []string `json:"variants,omitempty"`
}

// SearchWaiting says that a search stands still while others have the cores. It comes after Exploring, at any time.
type SearchWaiting struct {
	// Place counts this search and those under way that came before it. It is 0 when the search goes on.
	Place int `json:"place"`
}

// Claim is what a search asks after each order.
type Claim struct {
	Kind string `json:"kind"`
	Text string `json:"text"`
	SQL  string `json:"sql"`
	// Otherwise is what has gone wrong if it is broken, in its author's words.
	Otherwise string `json:"otherwise,omitempty"`
}

// Outcome is a way to end that no order before has had.
type Outcome struct {
	ID int `json:"id"`
	Ending
	IsMixed bool `json:"mixed,omitempty"`
	// Unchecked has the index of each claim whose query failed after its first order. Those are false in Claims.
	Unchecked []int `json:"unchecked,omitempty"`
}

// Ending is what sets one outcome apart from another. A stuck order has no true claim and no tables.
type Ending struct {
	Stuck  bool           `json:"stuck"`
	Claims []bool         `json:"claims"`
	Errors []SessionError `json:"errors"`
	Tables []Table        `json:"tables"`
}

// Crashed is the message of the error that a session shows when \crash cuts its connection.
const Crashed = "the connection was cut"

// SessionError is an error that a session got.
type SessionError struct {
	Session string `json:"session"`
	Code    string `json:"code"`
	Message string `json:"message"`
}

// Order is one that has been run.
type Order struct {
	Outcome int      `json:"outcome"`
	Turns   []string `json:"turns"`
	Moves   []string `json:"moves"`
	Raced   bool     `json:"raced"`
}

// Explored ends a search.
type Explored struct {
	ID       *int           `json:"id,omitempty"`
	Orders   int            `json:"orders"`
	Complete bool           `json:"complete"`
	Stuck    int            `json:"stuck"`
	Raced    int            `json:"raced"`
	Holds    bool           `json:"holds"`
	Claims   []ClaimVerdict `json:"claims"`
	Simplest [][]string     `json:"simplest"`
	// Reduced is true if each order stands for all that differ from it only in turns that cannot affect each other.
	Reduced bool `json:"reduced,omitempty"`
	Extent
	Coverage
	// Caveat is the coverage in words. It is empty if nothing was left out.
	Caveat   string    `json:"caveat,omitempty"`
	WrongSQL *WrongSQL `json:"wrong_sql,omitempty"`
}

// Extent is how far a search went, beyond its count of orders.
type Extent struct {
	// EndedBy says why a search is not complete.
	EndedBy Cutoff `json:"ended_by,omitempty"`
	// Switches is set if the search is not complete, but ran every order with up to so many. A switch leaves a session that could go on.
	Switches *int `json:"switches,omitempty"`
	// Alike are groups of sessions that nothing can tell apart, so that an order also stands for its mirror images.
	Alike [][]string `json:"alike,omitempty"`
}

// Cutoff is what ended a search before its last order.
type Cutoff string

// A search is Decided when no further order can change its verdict, and Hung when one order does not end.
const (
	Decided     Cutoff = "decided"
	OutOfOrders Cutoff = "orders"
	OutOfTime   Cutoff = "time"
	Hung        Cutoff = "hang"
	Stopped     Cutoff = "stopped"
)

// Reason is why an order goes wrong.
type Reason struct {
	// Text is one or two sentences.
	Text string `json:"text"`
	// Moves are those that Text speaks of, as indexes into the order's moves, in ascending order. There are at most four.
	Moves []int `json:"moves"`
}

// Finding is how an order of a search ended, and why, as the heading of its picture.
type Finding struct {
	Heading string `json:"heading"`
	// IsFault is true if the order breaks a claim, gets stuck or has wrong SQL.
	IsFault bool   `json:"fault,omitempty"`
	Reason  string `json:"reason,omitempty"`
	// Turns are those that Reason speaks of.
	Turns []int `json:"turns,omitempty"`
	// IsRaced is true if PostgreSQL picked who went first.
	IsRaced bool `json:"raced,omitempty"`
}

// Coverage is what a search left out, even one that ran every order.
type Coverage struct {
	// WholeStatements is true if it stopped inside no step.
	WholeStatements bool        `json:"whole_statements,omitempty"`
	Undivided       []Undivided `json:"undivided,omitempty"`
}

// Undivided is a statement in which real clients can meet in a way that the search did not try.
type Undivided struct {
	Line      int    `json:"line"`
	Statement string `json:"statement"`
	Reason    string `json:"reason"`
}

// WrongSQL is an error of class 42 that some order meets, and that the file does not expect.
type WrongSQL struct {
	Line    int      `json:"line"`
	Message string   `json:"message"`
	Witness []string `json:"witness,omitzero"`
}

// ClaimResult is how one claim fared.
type ClaimResult struct {
	Kind   string      `json:"kind"`
	TrueIn int         `json:"true_in"`
	Holds  bool        `json:"holds"`
	Status ClaimStatus `json:"status"`
	Line   int         `json:"line"`
	Text   string      `json:"text,omitempty"`
	// Fault is why the query gave no boolean in some order.
	Fault string `json:"fault,omitempty"`
	// Reason is that of a counterexample.
	Reason *Reason `json:"reason,omitempty"`
}

// ClaimStatus says why a claim holds or does not.
type ClaimStatus string

// A claim is Unproved when the budget ran out, and Unchecked when its query failed.
const (
	Holds     ClaimStatus = "holds"
	Broken    ClaimStatus = "broken"
	Unproved  ClaimStatus = "unproved"
	Unchecked ClaimStatus = "unchecked"
)

// ClaimVerdict is a claim's result in words, with the order that shows it.
type ClaimVerdict struct {
	ClaimResult
	Verdict string   `json:"verdict"`
	Witness []string `json:"witness,omitzero"`
	// Stuck and Raced are about a witness that breaks the claim, which may be none of the orders that were sent.
	Stuck bool `json:"stuck,omitempty"`
	Raced bool `json:"raced,omitempty"`
}

// Check is a challenge's worker, and how its search ended.
type Check struct {
	Worker  string  `json:"worker"`
	Verdict Verdict `json:"verdict" ts:"'passed' | 'failed' | 'refused' | 'unproved' | 'stopped'"`
}

// Verdict is what a check found.
type Verdict string

// A worker is refused if it cannot be read, and unproved if its search ended with no claim broken and not all shown.
const (
	CheckPassed   Verdict = "passed"
	CheckFailed   Verdict = "failed"
	CheckRefused  Verdict = "refused"
	CheckUnproved Verdict = "unproved"
	CheckStopped  Verdict = "stopped"
)

func (Exploring) Type() string     { return "exploring" }
func (SearchWaiting) Type() string { return "search_waiting" }
func (Outcome) Type() string       { return "outcome" }
func (Order) Type() string         { return "order" }
func (Explored) Type() string      { return "explored" }
