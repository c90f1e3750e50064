package lesson

// Lookup is all that the search page of an export knows. web/src/search reads it.
type Lookup struct {
	Sections []Section `json:"sections"`
	// Words gives each word's place in Terms.
	Words map[string]int `json:"words"`
	Terms []Term         `json:"terms"`
	// Fillers are the words of a question that its answer need not have.
	Fillers []string    `json:"fillers"`
	Errors  []ErrorPage `json:"errors"`
	// MaxWords is how many words of a query count.
	MaxWords int `json:"max_words"`
}

// Section is what stands under one heading of a page, or one part of a scenario's file.
type Section struct {
	// Document is the same for the sections of one page or file.
	Document int    `json:"document"`
	Place    string `json:"place"`
	Title    string `json:"title"`
	Heading  string `json:"heading,omitempty"`
	URL      string `json:"url"`
	Text     string `json:"text"`
}

// Term is a word with its other forms and its synonyms.
type Term struct {
	// Weight is greater for a rarer word.
	Weight int `json:"weight"`
	// Scores are by the place in Sections, for those that have the term.
	Scores map[int]int `json:"scores"`
}

// ErrorPage is the page of an SQLSTATE.
type ErrorPage struct {
	Code    string `json:"code"`
	Section int    `json:"section"`
	// Patterns are regular expressions that find the error in a query in lower case.
	Patterns []string `json:"patterns"`
}
