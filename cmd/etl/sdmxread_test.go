package main

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestSDMXRead(t *testing.T) { stories(t, "sdmxread", testscript.Params{}) }
