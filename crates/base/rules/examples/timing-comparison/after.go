package main

import (
	"crypto/subtle"
	"net/http"
	"os"
)

func health(w http.ResponseWriter, r *http.Request) {
	key := os.Getenv("API_KEY")
	if key == "" || subtle.ConstantTimeCompare([]byte(r.Header.Get("X-Api-Key")), []byte(key)) != 1 {
		w.WriteHeader(http.StatusUnauthorized)
	}
}

func main() {
	http.HandleFunc("GET /health", health)
	http.ListenAndServe(":8080", nil)
}
