package main

import (
	"net/http"
	"strconv"
	"sync"
)

const lockerCount = 48

type lockerBank struct {
	mu      sync.Mutex
	holders []string
}

func newLockerBank() *lockerBank {
	return &lockerBank{holders: make([]string, lockerCount)}
}

func lockerIndex(r *http.Request) (int, bool) {
	number, err := strconv.Atoi(r.PathValue("number"))
	return number - 1, err == nil && number > 0 && number <= lockerCount
}

func (b *lockerBank) reserve(w http.ResponseWriter, r *http.Request) {
	index, ok := lockerIndex(r)
	if !ok {
		http.NotFound(w, r)
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	taken := b.holders[index] != ""
	if taken {
		http.Error(w, "taken", http.StatusConflict)
		return
	}
	b.holders[index] = caller(r)
}

func (b *lockerBank) open(w http.ResponseWriter, r *http.Request) {
	index, ok := lockerIndex(r)
	b.mu.Lock()
	defer b.mu.Unlock()
	if !ok || b.holders[index] != caller(r) {
		http.NotFound(w, r)
		return
	}
	b.holders[index] = ""
}
