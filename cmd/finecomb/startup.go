package main

import _ "github.com/finecomb/finecomb/cmd/finecomb/internal/startup" // spares every command a collection
