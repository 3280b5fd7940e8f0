package snapshot

// Source says how a snapshot is pulled.
type Source struct{}

// NeedsPull reports whether the pin cannot be built from, and why.
func (d *Descriptor) NeedsPull() (why string, needed bool) {
	if d.Pin() == nil {
		return "not pinned yet", true
	}
	return "", false
}
