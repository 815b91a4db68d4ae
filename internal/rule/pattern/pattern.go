// Package pattern measures regular expressions before they are compiled: a few bytes such as .{999} can take a lot of memory.
package pattern

import "regexp/syntax"

// Size is about the length of a pattern with its repeats written out. It is 0 for one that does not parse.
func Size(text string) int {
	parsed, err := syntax.Parse(text, syntax.Perl)
	if err != nil {
		return 0
	}
	// The parser keeps nested repeats within 1,000, but an int may have 32 bits.
	return int(min(size(parsed), 1<<30))
}

func size(re *syntax.Regexp) int64 {
	n := int64(1 + len(re.Rune))
	for _, sub := range re.Sub {
		n += size(sub)
	}
	return n * int64(max(1, re.Min, re.Max))
}
