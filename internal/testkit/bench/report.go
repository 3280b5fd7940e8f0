package main

import (
	"fmt"
	"strings"
	"time"
)

// row is one line of the table. Targets that are left zero do not apply.
type row struct {
	work      string
	got       timing
	peer      string
	peerGot   timing
	limit     time.Duration
	ratio     float64 // at most this many times the peer's time
	megabytes int64
}

func (b *bench) report(r row) {
	var targets []string
	met := true
	target := func(holds bool, text string) {
		targets = append(targets, text)
		met = met && holds
	}
	if r.limit > 0 {
		target(r.got.wall <= r.limit, duration(r.limit))
	}
	if r.ratio > 0 {
		target(r.got.wall.Seconds() <= r.ratio*r.peerGot.wall.Seconds(), fmt.Sprintf("%.3g× peer", r.ratio))
	}
	if r.megabytes > 0 {
		target(r.got.megabytes < r.megabytes, fmt.Sprintf("%d MB", r.megabytes))
	}
	verdict, peer := "", ""
	if len(targets) > 0 {
		verdict = map[bool]string{true: "yes", false: "**no**"}[met]
	}
	if r.peer != "" {
		peer = fmt.Sprintf("%s %s (%.3g×)", r.peer, duration(r.peerGot.wall), r.got.wall.Seconds()/r.peerGot.wall.Seconds())
	}
	cores, memory := "", ""
	if r.got.megabytes > 0 {
		cores = fmt.Sprintf("%.1f", r.got.cpu.Seconds()/r.got.wall.Seconds())
		memory = fmt.Sprintf("%d MB", r.got.megabytes)
	}
	cells := []string{r.work, duration(r.got.wall), cores, memory, peer, strings.Join(targets, ", "), verdict}
	fmt.Printf("| %s |\n", strings.Join(cells, " | "))
}

func duration(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprintf("%d ms", d.Round(ms).Milliseconds())
	}
	return fmt.Sprintf("%.3g s", d.Seconds())
}
