package main

import (
	"net/http"
	"os/exec"
)

func search(w http.ResponseWriter, r *http.Request) {
	err := exec.Command("grep", "-qF", "--", r.FormValue("word"), "words.txt").Run()
	if err != nil {
		http.NotFound(w, r)
	}
}
