//go:build !linux

package discover

import (
	"context"
	"errors"
)

func watchDevices(context.Context, func(subsystem string)) error { return errors.ErrUnsupported }
