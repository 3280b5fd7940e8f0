package site

import (
	"fmt"
	"slices"
)

// The picture's grid, in pixels.
const (
	boxWidth, boxHeight = 186, 54
	columnStep, rowStep = boxWidth + 42, boxHeight + 14
)

// The most steps drawn before and after a dataset.
const mostBefore, mostAfter = 30, 10

// picture is a dataset's place in the DAG: what it is built from on its left, and what uses it on its right.
type picture struct {
	Width, Height int
	Boxes         []*box
	Edges         []string // SVG paths
	Omitted       int
}

type box struct {
	*entry
	X, Y    int
	Current bool

	column, row int
	feeds       int // how many of the boxes use it
}

// draw keeps edges from passing behind boxes. An edge runs along its source's
// row and bends only in the last gap, and a box shares the row of the one that it feeds only if it feeds no other.
func draw(focus *entry) picture {
	var p picture
	boxes := map[*entry]*box{focus: {entry: focus, Current: true}}
	omitted := map[*entry]bool{}
	p.Boxes = append(p.Boxes, boxes[focus])
	for i := 0; i < len(p.Boxes); i++ {
		for _, input := range p.Boxes[i].inputs {
			if boxes[input] == nil && len(p.Boxes) > mostBefore {
				omitted[input] = true
				continue
			} else if boxes[input] == nil {
				boxes[input] = &box{entry: input, row: -1}
				p.Boxes = append(p.Boxes, boxes[input])
			}
			boxes[input].feeds++
		}
	}
	rows, left := 1, 0
	var place func(b *box)
	place = func(b *box) {
		left = min(left, b.column)
		free := true // whether the place to its left is
		for _, input := range b.inputs {
			before := boxes[input]
			if before == nil {
				continue
			}
			if before.row < 0 && free && before.feeds == 1 {
				before.row, free = b.row, false
			} else if before.row < 0 {
				before.row, rows = rows, rows+1
			}
			if before.column >= b.column {
				before.column = b.column - 1
				place(before)
			}
		}
	}
	place(boxes[focus])

	var edges [][2]*box
	for _, b := range p.Boxes {
		for _, input := range b.inputs {
			if boxes[input] != nil {
				edges = append(edges, [2]*box{boxes[input], b})
			}
		}
	}
	after := focus.users[:min(len(focus.users), mostAfter)]
	for i, user := range after {
		b := &box{entry: user, column: 1, row: i}
		p.Boxes, edges = append(p.Boxes, b), append(edges, [2]*box{boxes[focus], b})
	}
	p.Omitted = len(omitted) + len(focus.users) - len(after)
	for _, b := range p.Boxes {
		b.X, b.Y = 2+(b.column-left)*columnStep, 2+b.row*rowStep
		p.Width, p.Height = max(p.Width, b.X+boxWidth+2), max(p.Height, b.Y+boxHeight+2)
	}
	for _, edge := range edges {
		from, to := edge[0], edge[1]
		const gap = columnStep - boxWidth
		y0, y1 := from.Y+boxHeight/2, to.Y+boxHeight/2
		p.Edges = append(p.Edges, fmt.Sprintf("M%d %dH%dC%d %[2]d %[4]d %d %d %[5]dh6", from.X+boxWidth, y0, to.X-gap, to.X-gap/2, y1, to.X-8))
	}
	// In this order, the Tab key goes from sources to results.
	slices.SortStableFunc(p.Boxes, func(a, b *box) int { return a.X - b.X })
	return p
}
