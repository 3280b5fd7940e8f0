package harmonize

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/etl/etl/internal/executor/sqlstep/regions"
	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/platform/files"
)

const answers = `For each name, type a suggestion's number, or the standard name, or:
  k      keep it as it is        x      drop its rows
  =NAME  a name of your own      Enter  decide later        q  stop
`

// Ask puts each name to the author, and saves each decision at once, so that stopping loses none.
func Ask(ctx context.Context, unknown *regions.UnknownNames, in io.Reader, out io.Writer, save func(Decision) error) error {
	lines := bufio.NewScanner(files.StoppablePipe(ctx, in))
	fmt.Fprint(out, answers)
	for i, raw := range unknown.Names {
		p := propose(unknown.Atlas, raw)
		fmt.Fprintf(out, "\n[%d/%d] %q\n", i+1, len(unknown.Names), raw)
		for j, s := range p.Suggestions {
			fmt.Fprintf(out, "  %d  %s\n", j+1, duck.Printable(s.Name))
		}
		for {
			fmt.Fprint(out, "> ")
			more := lines.Scan()
			if err := ctx.Err(); err != nil {
				return err
			}
			answer := strings.TrimSpace(lines.Text())
			if !more || answer == "q" {
				fmt.Fprintln(out)
				return nil
			}
			if answer == "" {
				break
			}
			decision, err := p.decide(unknown.Atlas, answer)
			if err != nil {
				fmt.Fprintln(out, err)
				continue
			}
			if err := save(decision); err != nil {
				return err
			}
			break
		}
	}
	return nil
}

func (p Proposal) decide(atlas *regions.Atlas, answer string) (Decision, error) {
	switch n, err := strconv.Atoi(answer); {
	case answer == "k":
		return Decision{p.Name, p.Name}, nil
	case answer == "x":
		return Decision{Raw: p.Name}, nil
	case err == nil && (n < 1 || n > len(p.Suggestions)):
		return Decision{}, fmt.Errorf("there is no suggestion %d", n)
	case err == nil:
		return Decision{p.Name, p.Suggestions[n-1].Name}, nil
	}
	name, err := resolve(atlas, answer)
	return Decision{p.Name, name}, err
}
