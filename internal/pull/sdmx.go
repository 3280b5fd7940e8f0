package pull

import (
	"context"
	"errors"
)

func (j *job) sdmxSource() (fetcher, error) { return nil, errors.ErrUnsupported }

func (j *job) examineSDMX(context.Context, string) (*shape, error) { return nil, errors.ErrUnsupported }
