package spec

// Tokens counts what a model read and wrote, by how it is billed.
type Tokens struct {
	In         int // neither read from the cache nor written to it
	CacheRead  int
	CacheWrite int
	LongWrite  int // the part of CacheWrite that is kept for an hour
	Out        int // with reasoning
}

// Total counts each token once.
func (a Tokens) Total() int { return a.In + a.CacheRead + a.CacheWrite + a.Out }

// Plus returns the sum of two counts.
func (a Tokens) Plus(b Tokens) Tokens {
	return Tokens{a.In + b.In, a.CacheRead + b.CacheRead, a.CacheWrite + b.CacheWrite, a.LongWrite + b.LongWrite, a.Out + b.Out}
}

// Beyond returns the tokens of each kind that a has and b lacks.
func (a Tokens) Beyond(b Tokens) Tokens {
	written := max(0, a.CacheWrite-b.CacheWrite)
	return Tokens{max(0, a.In-b.In), max(0, a.CacheRead-b.CacheRead), written, min(written, max(0, a.LongWrite-b.LongWrite)), max(0, a.Out-b.Out)}
}
