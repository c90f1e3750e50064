package sandbox

// CouldBeSuperuser reports whether Options.Superuser would give the learner more rights than it has.
func (p *Pool) CouldBeSuperuser() bool { return !p.isSuperuser && !p.IsBorrowed }
