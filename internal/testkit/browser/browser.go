// Package browser drives a headless Chromium that can reach only loopback, for tests and benchmarks.
package browser

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// Keys for Type.
const (
	Enter = kb.Enter
	Tab   = kb.Tab
	Left  = kb.ArrowLeft
	Down  = kb.ArrowDown
	Home  = kb.Home
)

// Browser is one tab. Its methods hand any error to the function that Open was given.
type Browser struct {
	ctx   context.Context
	check func(error)
	Close func()

	mu       sync.Mutex
	problems []string
	bytes    float64
}

// Open starts the Chromium at path with an empty profile. fail must not return.
func Open(path string, fail func(error)) *Browser {
	options := append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]), chromedp.ExecPath(path), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("hide-scrollbars", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.StartTimeout(time.Minute))
	b := &Browser{check: func(err error) {
		if err != nil {
			fail(err)
		}
	}}
	ctx, stop := context.WithTimeout(context.Background(), 3*time.Minute)
	ctx, stopBrowser := chromedp.NewExecAllocator(ctx, options...)
	ctx, stopTab := chromedp.NewContext(ctx, chromedp.WithListener(b.hear))
	b.ctx, b.Close = ctx, func() { stopTab(); stopBrowser(); stop() }
	return b
}

func (b *Browser) hear(event any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		if url := strings.TrimPrefix(e.Request.URL, "blob:"); !strings.HasPrefix(url, "http://127.0.0.1:") && !strings.HasPrefix(url, "data:") {
			b.problems = append(b.problems, "request for "+url)
		}
	case *network.EventLoadingFinished:
		b.bytes += e.EncodedDataLength
	case *runtime.EventExceptionThrown:
		b.problems = append(b.problems, (&chromedp.ExceptionError{ExceptionDetails: e.ExceptionDetails}).Error())
	case *log.EventEntryAdded:
		if e.Entry.Level == "error" {
			b.problems = append(b.problems, e.Entry.Text+" "+e.Entry.URL)
		}
	}
}

// Problems lists the exceptions, the failed or blocked loads, and the requests for other hosts so far.
func (b *Browser) Problems() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.problems)
}

// Transferred counts the bytes received so far, headers included.
func (b *Browser) Transferred() int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return int64(b.bytes)
}

// Resize sets the size of the window. A narrow one is a phone's.
func (b *Browser) Resize(width, height int64) {
	var options []chromedp.EmulateViewportOption
	if width < 600 {
		options = append(options, chromedp.EmulateMobile)
	}
	b.check(chromedp.Do(b.ctx, chromedp.EmulateViewport(width, height, options...)))
}

// Visit loads a page.
func (b *Browser) Visit(url string) { b.check(chromedp.Do(b.ctx, chromedp.Navigate(url))) }

// Click clicks on an element with the mouse.
func (b *Browser) Click(selector string) {
	b.Wait(fmt.Sprintf("document.querySelector(%q)", selector))
	b.check(chromedp.Do(b.ctx, chromedp.Click(chromedp.CSS(selector))))
}

// Hover moves the mouse to a point of the window.
func (b *Browser) Hover(x, y float64) {
	b.check(chromedp.Do(b.ctx, chromedp.MouseEvent(input.DispatchMouseEventType("mouseMoved"), x, y)))
}

// Type presses keys.
func (b *Browser) Type(keys string) { b.check(chromedp.Do(b.ctx, chromedp.KeyEvent(keys))) }

// Text returns the value of a JavaScript expression, or of the promise that it gives, as text.
func (b *Browser) Text(expression string) string {
	text, err := b.evaluate(expression)
	b.check(err)
	return text
}

func (b *Browser) evaluate(expression string) (string, error) {
	return chromedp.Run(b.ctx, chromedp.Evaluate[string]("Promise.resolve("+expression+").then(String)", chromedp.EvalAwaitPromise))
}

// Wait waits until an expression is true, in this page or in one that is about to replace it.
func (b *Browser) Wait(expression string) {
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		text, err := b.evaluate("Boolean(" + expression + ")")
		if text == "true" {
			return
		} else if time.Now().After(deadline) {
			b.check(fmt.Errorf("%s never held: %v %q", expression, fmt.Sprint(err), b.Problems()))
		}
	}
}

// Screenshot returns what the window shows, as a PNG.
func (b *Browser) Screenshot() []byte {
	png, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
	b.check(err)
	return png
}
