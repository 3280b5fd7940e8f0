package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/etl/etl/internal/platform/parallel"
	"github.com/etl/etl/internal/platform/suggest"
)

// Select loads the descriptors that match any pattern, or all if there is none.
// A whole ns/version/name, URI or descriptor path selects only itself; anything
// else is an unanchored regular expression. Descriptors that do not load are
// left out, and reported in the error.
func Select(sources fs.FS, patterns []string) ([]*Descriptor, error) {
	paths, err := List(sources)
	if err != nil {
		return nil, err
	}
	if len(patterns) > 0 {
		var chosen []string
		for _, pattern := range patterns {
			matches, err := match(paths, pattern)
			if err != nil {
				return nil, err
			}
			chosen = append(chosen, matches...)
		}
		slices.Sort(chosen)
		paths = slices.Compact(chosen)
	}
	descriptors, errs := make([]*Descriptor, len(paths)), make([]error, len(paths))
	_ = parallel.For(context.Background(), parallel.Cores(), len(paths), func(_ context.Context, i int) error {
		descriptors[i], errs[i] = Load(sources, paths[i])
		return nil // One bad descriptor must not hide the others.
	})
	return slices.DeleteFunc(descriptors, func(d *Descriptor) bool { return d == nil }), errors.Join(errs...)
}

func match(paths []string, pattern string) ([]string, error) {
	expression := strings.Replace(pattern, "snapshot-private://", "snapshot://", 1)
	whole := fileOf(strings.TrimPrefix(strings.TrimPrefix(expression, "snapshot://"), "./"))
	re, reErr := regexp.Compile(expression)
	var exact, matches, names []string
	for _, path := range paths {
		file := fileOf(path)
		folder := strings.LastIndex(file, "/") + 1
		name, _, _ := strings.Cut(file[folder:], ".")
		names = append(names, file[:folder]+name)
		switch {
		case whole == file || whole == file[:folder]+name:
			exact = append(exact, path)
		case reErr == nil && re.MatchString("snapshot://"+file):
			matches = append(matches, path)
		}
	}
	switch {
	case len(exact) > 0:
		return exact, nil
	case reErr != nil:
		return nil, fmt.Errorf("%q is not a regular expression (%w); write .* for any text", pattern, reErr)
	case len(matches) > 0:
		return matches, nil
	}
	if near := suggest.Near(whole, names, 5); len(near) > 0 {
		return nil, fmt.Errorf("no snapshot matches %q; the nearest are:\n  %s", pattern, strings.Join(near, "\n  "))
	}
	return nil, fmt.Errorf("no snapshot matches %q; 'etl snapshot --list' lists them", pattern)
}

func fileOf(path string) string {
	return strings.TrimSuffix(strings.TrimPrefix(path, "snapshots/"), ".dvc")
}
