package regions

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/etl/etl/internal/platform/suggest"
)

// Suggest ranks the regions that a raw name may mean. It goes by words, and most by the rare
// ones, since by letters alone "Korea, Dem. Rep." is nearest to "Congo, Dem. Rep.".
func (a *Atlas) Suggest(raw string, limit int) []suggest.Match {
	const minScore = 0.45
	// R writes a letter that it cannot print as <U+00F4>.
	raw = regexp.MustCompile(`<U\+\w+>`).ReplaceAllString(raw, "")
	index, words := a.index(), withoutAnd(wordsOf(raw))
	// The first part is most often the name and the rest a remark, as in "Aruba (Neth.)" and "France incl. Monaco".
	remark := regexp.MustCompile(`(?i)[(\[,/-]| (and|incl\w*|excl\w*)\b`)
	head := withoutAnd(wordsOf(remark.Split(raw, 2)[0]))
	scores := map[string]float64{}
	for _, s := range index.spellings {
		whole := max(index.overlap(words, s.words), likeness(strings.Join(words, ""), strings.Join(s.words, "")))
		score := max(whole, 0.3*whole+0.65*index.overlap(head, s.words))
		if len(s.words) > 2 && raw == initials(s.words) {
			score = max(score, 0.8)
		}
		scores[s.region] = max(scores[s.region], score)
	}
	// The longest known name before a remark wins, so "Serbia and Montenegro (to 2005)" is not Serbia.
	for _, at := range slices.Backward(remark.FindAllStringIndex(raw, 10)) {
		if region := a.named(raw[:at[0]]); region != "" {
			scores[region] = max(scores[region], 0.9)
			break
		}
	}
	// A name that is not known is far more often a country's than another place's or a grouping's.
	for _, r := range a.Regions {
		if r.Type != "country" {
			scores[r.Name] *= 0.95
		}
	}
	code := strings.TrimSpace(raw)
	if region, isCode := a.byCode[strings.ToUpper(code)]; isCode {
		scores[region] = 1
	} else if region, extendsCode := a.byCode[code[:min(3, len(code))]]; extendsCode && code == strings.ToUpper(code) {
		scores[region] = max(scores[region], minScore) // as in GBR_NP
	}
	var ranked []suggest.Match
	for region, score := range scores {
		if score >= minScore {
			ranked = append(ranked, suggest.Match{Name: region, Score: score})
		}
	}
	slices.SortFunc(ranked, func(a, b suggest.Match) int {
		return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.Name, b.Name))
	})
	return ranked[:min(limit, len(ranked))]
}

// initials gives CAR for the words of the Central African Republic.
func initials(words []string) (letters string) {
	for _, word := range words {
		letters += strings.ToUpper(word[:1])
	}
	return letters
}

// overlap is 1 for the same words. A word that only one of the names has counts against it.
func (x *wordIndex) overlap(raw, known []string) float64 {
	if len(raw) == 0 || len(known) == 0 {
		return 0
	}
	return (x.found(raw, known) + x.found(known, raw)) / 2
}

// found is the share of words that are like one of others. A word weighs more the fewer regions have it.
func (x *wordIndex) found(words, others []string) float64 {
	var found, total float64
	for _, word := range words {
		best := 0.0
		for _, other := range others {
			best = max(best, likeness(word, other))
		}
		weight := 1 / math.Log(2+float64(len(x.regionsWith[word])))
		found += weight * best
		total += weight
	}
	return found / total
}

// likeness is 1 for the same word, less for one that is cut short or mistyped, and 0 for another.
func likeness(a, b string) float64 {
	if len(a) > len(b) {
		a, b = b, a
	}
	switch {
	case a == b:
		return 1
	case len(a) >= 3 && strings.HasPrefix(b, a):
		return 0.5 + 0.45*float64(len(a))/float64(len(b))
	case len(a) < 4 || 3*len(a) < 2*len(b):
		return 0
	}
	score := 1 - float64(levenshtein.ComputeDistance(a, b))/float64(len(b))
	if score < 0.6 {
		return 0
	}
	return score
}
