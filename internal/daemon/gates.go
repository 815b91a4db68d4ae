package daemon

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Gates is NFD's -feature-gates flag. The zero value is the default.
type Gates struct {
	DisableAutoPrefix bool
	// NoGroups is NodeFeatureGroupAPI=false.
	NoGroups bool
}

func (g *Gates) String() string {
	return fmt.Sprintf("DisableAutoPrefix=%t,NodeFeatureGroupAPI=%t", g.DisableAutoPrefix, !g.NoGroups)
}

// Set reads Name=bool pairs.
func (g *Gates) Set(text string) error {
	var pairs List
	if err := pairs.Set(text); err != nil {
		return err
	}
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		on, err := strconv.ParseBool(strings.TrimSpace(value))
		if err != nil {
			return fmt.Errorf("%q is not Name=true or Name=false", pair)
		}
		switch strings.TrimSpace(name) {
		case "DisableAutoPrefix":
			g.DisableAutoPrefix = on
		case "NodeFeatureGroupAPI":
			g.NoGroups = !on
		case "NodeFeatureAPI":
			if !on {
				return errors.New("NodeFeatureAPI cannot be switched off")
			}
		default:
			return fmt.Errorf("unknown feature gate %q; the gates are DisableAutoPrefix and NodeFeatureGroupAPI", name)
		}
	}
	return nil
}
