package brake

import (
	"fmt"
	"strconv"
	"strings"
)

// Limit is a number of nodes, or a share of the fleet.
type Limit struct {
	amount  int
	percent bool
}

// ParseLimit reads "25" or "30%". An empty text gives nil.
func ParseLimit(text string) (*Limit, error) {
	if text = strings.TrimSpace(text); text == "" {
		return nil, nil
	}
	number, percent := strings.CutSuffix(text, "%")
	amount, err := strconv.ParseUint(strings.TrimSpace(number), 10, 31)
	if err != nil || percent && amount > 100 {
		return nil, fmt.Errorf("%.40q is not a number of nodes, such as 25, or a share of them, such as 30%%", text)
	}
	return &Limit{int(amount), percent}, nil
}

// Of is the limit for a fleet of that size. A nil Limit gives 0.
func (l *Limit) Of(fleet int) int {
	switch {
	case l == nil:
		return 0
	case l.percent:
		return fleet * l.amount / 100
	}
	return l.amount
}

// Default is how many nodes one rule may disrupt in a Window: ten, or a tenth of the fleet if that is more.
func Default(fleet int) int { return max(10, fleet/10) }
