package jinja

import "github.com/nikolalohinski/gonja/v2/exec"

// Limits on one template. Work is counted and not timed, so a template passes or fails alike on every machine.
const (
	maxText   = 1 << 20 // bytes of a template, and of any text that it makes
	maxItems  = 10_000  // of a list
	maxDepth  = 100     // of calls, tags and brackets
	maxWork   = 8 << 20 // each byte that is handled counts 1
	valueWork = 32      // and each value counts this much

	budgetKey = "the budget" // It has a space, so no template can name it.
)

// budget is what one rendering has used.
type budget struct{ work, depth int }

func budgetOf(e *exec.Evaluator) *budget {
	b, _ := e.Environment.Context.Get(budgetKey)
	return b.(*budget)
}

func failTooLong() {
	fail("the template makes more than the limit of %d KiB of text; shorten it", maxText>>10)
}

// spend counts a value, and all that it holds.
func (b *budget) spend(v *exec.Value) {
	b.work += valueWork
	if b.work > maxWork {
		fail("the template does too much work; shorten its loops and texts")
	}
	switch {
	case v.IsString():
		b.work += len(v.String())
	case v.IsList() && v.Len() > maxItems:
		fail("the template makes a list of more than the limit of %d items; shorten it", maxItems)
	case v.IsList() || v.IsDict():
		v.Iterate(func(_, _ int, key, value *exec.Value) bool {
			b.spend(key)
			if value != nil {
				b.spend(value)
			}
			return true
		}, func() {})
	}
}

// descend notes the start of a call with 1, and its end with -1.
func (b *budget) descend(levels int) {
	b.depth += levels
	if b.depth > maxDepth {
		fail("macros call each other more than %d deep; end the recursion", maxDepth)
	}
}
