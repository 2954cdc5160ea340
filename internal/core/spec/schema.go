package spec

import (
	"cmp"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
)

// Schema returns a definition's JSON Schema, for editors. Parse checks values and conflicts more strictly.
func Schema() *jsonschema.Schema {
	s := objectOf(
		property{"goal", "What the agent is to achieve. Only default.yml may leave it to /loop or --goal.", anyText()},
		property{"criteria", "Further requirements, in prose, for the agent and the judges.", listOf(anyText)},
		property{"context", "Paths in the repository whose text goes into the prompt.", listOf(anyText)},
		property{"setup", "Commands that prepare a checkout, such as npm ci.", listOf(anyText)},
		property{"env", "Names of variables to pass on to setup, checks and agent.", listOf(aVariable)},
		property{"agent", "Who does the work: a known program's name, or a command given as run. In a list, each takes over when the one before is stuck.", nonEmpty(listOf(anAgent))},
		property{"verify", "The checks, all of which must pass on the same commit.", nonEmpty(listOf(func() *jsonschema.Schema { return definedAs("check") }))},
		property{"reviewer", "Who reads a result before it is delivered, or false. By default, a fresh call of a named agent.", reviewerSchema()},
		property{"when-green", "What follows if the checks pass before any work: the run is done, the agent works anyway, or the run stays live and watches.", wordOf(GreenDone, GreenWork, GreenWatch)},
		property{"protect", "Patterns of paths that may not change.", listOf(anyText)},
		property{"only", "Patterns of the only paths that may change.", listOf(anyText)},
		property{"allow", "Patterns of tests and protected paths that may change freely.", listOf(anyText)},
		property{"hide", "Patterns of paths that the checks see and the agent does not.", listOf(anyText)},
		property{"network", "More hosts that the agent, setup and the checks may reach; or open.", listOf(anyText)},
		property{"readable", "More of your own files and folders that they may read.", listOf(anyText)},
		property{"limits", "Bounds on a run's whole life.", orEmpty(limitsSchema())},
		property{"escalate", "Further causes for asking a person, and whom to ask.", orEmpty(escalateSchema())},
		property{"on", "When the loop starts by itself. The workflow needs the same triggers.", orEmpty(triggersSchema())},
		property{"cache", "Keep setup's result and the toolchains' caches between runs. On by default.", aBoolean()},
		property{"keep", "Keep the loop's own pull requests mergeable until they close.", aBoolean()},
		property{"pull-request", "How the loop's own pull requests are opened.", orEmpty(pullRequestSchema())},
		property{"stages", "Separate calls of an agent around each attempt, in the order assess, analyze, plan, execute, reflect.", listOf(stageSchema)},
		property{"condense", "Have a model sum up the earlier attempts for the prompt.", requiring("every", objectOf(property{"every", "After how many attempts.", aCount()}))},
		property{"learn", "Have a finished run propose lessons for later ones.", aBoolean()},
		property{"each", "Make a campaign: one run for each item, delivered in batches.", eachSchema()},
		property{"supervise", "Make each run the parent of child runs, which share its limits.", superviseSchema()},
	)
	s.Schema = "http://json-schema.org/draft-07/schema#" // the draft that most editors know
	s.Title, s.Description = "looptick definition", "A loop, in "+Dir+"/NAME.yml."
	s.Required = []string{"agent", "verify"}
	s.Definitions = map[string]*jsonschema.Schema{"agent": agentSchema(), "check": checkSchema()}
	return s
}

func limitsSchema() *jsonschema.Schema {
	l := DefaultLimits()
	return objectOf(
		property{"attempts", "Attempts in the run.", withDefault(aCount(), l.Attempts)},
		property{"stall", "Stalls in a row before the run escalates.", withDefault(aCount(), l.Stall)},
		property{"errors", "Errors in a row, or time-outs in a row, before the run escalates.", withDefault(aCount(), l.Errors)},
		property{"cost", "Dollars in the run.", withDefault(anAmount(), l.Cost)},
		property{"attempt-cost", "Dollars in one attempt.", withDefault(anAmount(), l.AttemptCost)},
		property{"tokens", "Tokens in the run, cached ones included.", aCount()},
		property{"time", "Working time in the run, such as 2h. Waiting is free.", withDefault(aDuration(), l.Time)},
		property{"attempt-time", "The agent's time in one attempt, such as 30m.", withDefault(aDuration(), l.AttemptTime)},
		property{"evidence-time", "The time for all probes of one result.", withDefault(aDuration(), l.EvidenceTime)},
		property{"then", "What follows when attempts, cost, tokens or time run out.", withDefault(wordOf(ThenEscalate, ThenStop), l.Then)},
	)
}

func escalateSchema() *jsonschema.Schema {
	return objectOf(
		property{"on", "regression asks a person as soon as an attempt makes things worse.", listOf(func() *jsonschema.Schema { return wordOf("regression") })},
		property{"after", "Failed attempts in a row before a person is asked.", aCount()},
		property{"assign", "Users to assign to the escalation's issue.", listOf(anyText)},
		property{"labels", "Labels to put on the escalation's issue.", listOf(anyText)},
		property{"council", "Agents that each read the evidence, and advise in the issue.", listOf(anAgent)},
	)
}

func checkSchema() *jsonschema.Schema {
	var properties []property
	for _, k := range kinds {
		properties = append(properties, property{string(k.kind), k.description, cmp.Or(k.schema, anyText()).CloneSchemas()})
	}
	long := objectOf(append(properties,
		property{"name", "What reports call the check.", anyText()},
		property{"timeout", "How long the check may take, such as 5m.", aDuration()},
		property{"every", "While another check fails, make this one only on every Nth attempt.", aCount()},
		property{"quiet", "Tell the agent only whether the check passed.", aBoolean()},
		property{"paths", "While another check fails, skip this one if it passed and the change lies outside these patterns.", listOf(anyText)},
		property{"dir", "The folder for run, file, serve or a judge.", anyText()},
		property{"pass-exit", "The exit codes that pass; 0 by default.", nonEmpty(listOf(func() *jsonschema.Schema { return between("integer", 0, 255) }))},
		property{"report", "Where single tests are read from: go, tap, or the path of JUnit XML.", anyText()},
		property{"tolerate", "base excuses tests that also fail on the base branch. It needs a report.", wordOf("base")},
		property{"metric", "A number that the command prints, and that attempts must improve.", metricSchema()},
		property{"serve", "A command that serves the url, and stays in the foreground.", anyText()},
		property{"at-most", "The most issues that the search may find; 0 by default.", &jsonschema.Schema{Type: "integer", Minimum: new(0.0)}},
		property{"agent", "The judge; the loop's own agent by default.", listOfOne(anAgent)},
		property{"images", "Patterns of pictures in LOOPTICK_ARTIFACTS to show to the judge.", listOf(anyText)},
		property{"min-score", "Pass on a judge's score of at least this.", between("number", 0, 1)},
	)...)
	for _, k := range kinds {
		own := slices.Concat([]string{string(k.kind)}, k.keys, everyKind)
		long.OneOf = append(long.OneOf, requiring(own[0], &jsonschema.Schema{PropertyNames: wordOf(own...)}))
	}
	return anyOf(anyText(), long)
}

func metricSchema() *jsonschema.Schema {
	return requiring("goal", objectOf(
		property{"goal", "Which way is better.", wordOf(Min, Max)},
		property{"target", "Reaching it passes the check. With none, the run goes on to a limit or a stall.", anyOf(&jsonschema.Schema{Type: "number"}, matching(`^-?[0-9_.]+$`))},
		property{"min-gain", "The least improvement that counts: an amount, or a share such as 2%.", anyOf(&jsonschema.Schema{Type: "number", Minimum: new(0.0)}, matching(`^[0-9_.]+ *%?$`))},
		property{"samples", "Runs for each measurement.", withDefault(between("integer", 1, 100), defaultSamples)},
		property{"pattern", "A regular expression with the number in brackets; by default the last line's number.", anyText()},
	))
}
