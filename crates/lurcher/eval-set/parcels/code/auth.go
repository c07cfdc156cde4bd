package main

import (
	"context"
	"net/http"
	"os"
	"strings"

	"github.com/golang-jwt/jwt/v5"
)

type callerKey struct{}

func signingKey(*jwt.Token) (any, error) {
	key := os.Getenv("TOKEN_KEY")
	if key == "" {
		return nil, jwt.ErrInvalidKey
	}
	return []byte(key), nil
}

func signedIn(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		text := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
		var claims jwt.RegisteredClaims
		token, err := jwt.ParseWithClaims(text, &claims, signingKey, jwt.WithValidMethods([]string{"HS256"}))
		if err != nil || !token.Valid {
			http.Error(w, "sign in", http.StatusUnauthorized)
			return
		}
		next(w, r.WithContext(context.WithValue(r.Context(), callerKey{}, claims.Subject)))
	}
}

func caller(r *http.Request) string {
	return r.Context().Value(callerKey{}).(string)
}
