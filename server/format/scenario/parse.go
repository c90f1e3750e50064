package scenario

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// WithUnixLineEnds turns CRLF and CR into LF.
func WithUnixLineEnds(text string) string { return lineEnds.Replace(text) }

// ErrTooLarge refuses a file past MaxFileBytes.
var ErrTooLarge = errorAt(1, "the file is larger than 1 MiB; split it into several")

func decode(data []byte) (string, *Error) {
	decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return "", errorAt(1, "the file cannot be decoded (%v); save it as UTF-8", err)
	}
	return WithUnixLineEnds(string(decoded)), nil
}

// Parse reads Markdown that may include no file, such as a browser's. The error holds all its faults.
func Parse(data []byte) (*File, *Error) { return ParseIn(Folder{}, data) }

// ParseIn reads one Markdown file, and those that its setups include.
func ParseIn(folder Folder, data []byte) (*File, *Error) { return parse(folder, data, nil) }

func parse(folder Folder, data []byte, programs []string) (*File, *Error) {
	source, fault := decode(data)
	if fault != nil {
		return nil, fault
	}
	file := &File{Source: source}
	if !mentionsBlock(file.Source) {
		return file, nil
	}
	if len(file.Source) > MaxFileBytes {
		return nil, ErrTooLarge
	}
	if fault := checkEncoding(file.Source); fault != nil {
		return file.orFault(fault)
	}
	lines := strings.Split(file.Source, "\n")
	front := cutFrontMatter(lines)
	doc, inMarkdown := readDocument(lines)
	if len(doc.fences) == 0 {
		return file.orFault(inMarkdown)
	}
	options, inFrontMatter := parseFrontMatter(front)
	options.isPartial = inFrontMatter != nil
	if len(options.workers) == 0 {
		options.workers = []string{"A", "B"}
	}
	file.Title = cmp.Or(doc.title, options.title)
	files := newIncluder(folder)
	file.Scenarios, fault = assemble(doc, options, files, programs)
	if len(files.names) > 0 {
		file.Included, file.including, file.includedSum = files.names, files.blocks, string(files.sum.Sum(nil))
	}
	return file.orFault(join(inFrontMatter, inMarkdown, fault))
}

func (f *File) orFault(fault *Error) (*File, *Error) {
	if fault != nil {
		return nil, fault.locate(f.Source)
	}
	return f, nil
}

// mentionsBlock lets a folder of ordinary Markdown be passed over without parsing it.
func mentionsBlock(source string) bool {
	for line := range strings.Lines(strings.ReplaceAll(source, "\x00", "")) {
		isFence := strings.Contains(line, "```") || strings.Contains(line, "~~~") || strings.Contains(line, ":::")
		if strings.Contains(strings.ToLower(line), "lockstep") && (isFence || unfencedBlock.MatchString(strings.TrimLeft(line, " \t>"))) {
			return true
		}
	}
	return false
}

func checkEncoding(source string) *Error {
	for i, line := range strings.Split(source, "\n") {
		for at, r := range line {
			if r == 0 || r == utf8.RuneError && !strings.HasPrefix(line[at:], string(utf8.RuneError)) {
				return errorAt(i+1, "this line is not UTF-8 text; save the file as UTF-8").at(line[at:])
			}
		}
	}
	return nil
}

// assemble deals the document's blocks out to scenarios.
func assemble(doc *document, options frontMatter, files *includer, programs []string) (scenarios []*Scenario, faults *Error) {
	var current *Scenario
	proseFrom := 1
	if slices.ContainsFunc(doc.fences, func(block fence) bool { return block.kind == starterBlock }) {
		doc.takeHints()
	}
	for _, block := range doc.fences {
		// A block that cannot be read may be the last of one scenario, or the setup of the next.
		if current == nil || block.kind == setupBlock || block.kind == unreadableBlock {
			if current != nil {
				current.lacksBlock = current.lacksBlock || block.kind == unreadableBlock
				end := doc.scenarioBoundary(proseFrom, block.Open)
				current.Closing, proseFrom = doc.prose(proseFrom, end), end
			}
			current = &Scenario{Line: block.Open, Requires: options.requires, Databases: options.databases, Cluster: options.Cluster}
			current.WholeStatements, current.MaxOrders = options.wholeStatements, options.maxOrders
			scenarios = append(scenarios, current)
		}
		var fault *Error
		switch block.kind {
		case unreadableBlock:
			current.lacksBlock = true
		case setupBlock:
			fault = current.addSetup(block, files)
		case stepsBlock:
			fault = current.addSteps(block, doc.prose(proseFrom, block.Open))
			proseFrom = block.Close + 1
		case workerBlock:
			fault = current.addWorker(block, doc.prose(proseFrom, block.Close+1), options.workers)
			proseFrom = block.Close + 1
		case variantBlock:
			fault = current.addVariant(block)
		case alwaysBlock, sometimesBlock, neverBlock:
			fault = current.addClaim(block)
		case starterBlock:
			fault = current.addStarter(block, doc.prose(proseFrom, block.Open), options.workers)
			proseFrom = block.Close + 1
		case solutionBlock:
			fault = current.addSolution(block, doc.prose(proseFrom, block.Open), doc.hints)
			proseFrom = block.Close + 1
		}
		current.lacksBlock = current.lacksBlock || fault != nil && block.kind == workerBlock
		faults = join(faults, fault)
		if faults.isFull() {
			return nil, faults
		}
	}
	current.Closing = doc.prose(proseFrom, len(doc.lines)+1)
	for _, s := range scenarios {
		s.limitWorkers(options.workers)
		switch {
		case programs != nil:
			faults = join(faults, s.usePrograms(programs, options))
		case options.isPartial:
			s.lacksBlock = s.lacksBlock || s.WorkerBlock() != nil || s.Challenge != nil
			faults = join(faults, s.finish(options.sessions))
		default:
			faults = join(faults, s.finish(options.sessions), s.checkStandby())
		}
	}
	if options.isPartial || slices.ContainsFunc(scenarios, func(s *Scenario) bool { return s.lacksBlock }) {
		return nil, faults
	}
	return scenarios, join(faults, options.allowCrashes(scenarios), options.checkStandbyNames(scenarios))
}

// sessionName is also what PostgreSQL keeps whole as an application_name.
var sessionName = regexp.MustCompile(`^\w{1,63}$`)

// IsSessionName reports whether name can name a session.
func IsSessionName(name string) bool { return sessionName.MatchString(name) }
