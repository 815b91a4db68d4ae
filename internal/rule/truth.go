package rule

// truth is a value of Kleene's logic: yes, no, or unknown with a cause.
type truth struct {
	yes bool
	// cause without yes means unknown. With yes, it means that the list of what matched may be incomplete.
	cause *Cause
}

func known(yes bool) truth { return truth{yes: yes} }

func (t truth) no() bool { return !t.yes && t.cause == nil }

// and lets a definite miss win over an unknown.
func (t truth) and(o truth) truth {
	switch {
	case t.no() || o.no():
		return truth{}
	case !t.yes:
		return t
	case !o.yes || t.cause == nil:
		return o
	}
	return t
}

// or lets a definite hit win over an unknown, but keeps its cause for templates, which need every hit.
func (t truth) or(o truth) truth {
	t.yes = t.yes || o.yes
	if t.cause == nil {
		t.cause = o.cause
	}
	return t
}

// plain forgets whether the list of hits is complete.
func (t truth) plain() truth {
	if t.yes {
		return known(true)
	}
	return t
}

func (t truth) verdict() Verdict {
	switch {
	case t.yes:
		return Match
	case t.cause != nil:
		return Unknown
	}
	return NoMatch
}
