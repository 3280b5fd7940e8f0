package tabular

import (
	"maps"

	"github.com/etl/etl/internal/model/readopts"
)

// change sets read keys.
type change func(*readopts.Layout)

// remedied is a refusal with the keys that its message names. A build only prints
// the message; Propose tries the keys.
type remedied struct {
	error
	choices []change // the likeliest first
	ask     bool     // the file itself does not show which is right
}

func (e *remedied) Unwrap() error { return e.error }

// withGuess marks a refusal that 'etl new' may settle by itself.
func withGuess(err error, guess change) error { return &remedied{error: err, choices: []change{guess}} }

// withChoices marks a refusal that only a person can settle.
func withChoices(err error, choices ...change) error {
	return &remedied{error: err, choices: choices, ask: true}
}

func setType(name, stated string) change {
	return func(l *readopts.Layout) {
		types := map[string]string{name: stated}
		maps.Copy(types, l.Types) // A type that is stated already stays.
		l.Types = types
	}
}

func setFooter(rows int) change { return func(l *readopts.Layout) { l.Footer = &rows } }
