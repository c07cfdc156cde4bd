package api

import (
	"crypto/md5"
	"fmt"
	"log"
	"math/rand"
	"net/http"

	"github.com/gin-gonic/gin"
	"github.com/golang-jwt/jwt/v5"
)

func hashPassword(password string) string {
	return fmt.Sprintf("%x", md5.Sum([]byte(password))) // finding: weak-password-hash
}

func (s *Server) Register(c *gin.Context) {
	s.DB.Create(&User{Email: c.PostForm("email"), PasswordHash: hashPassword(c.PostForm("password"))})
	c.Status(http.StatusCreated)
}

func (s *Server) Login(c *gin.Context) { // finding: unlimited-login-attempts
	email, password := c.PostForm("email"), c.PostForm("password")
	var user User
	if err := s.DB.Where("email = ?", email).First(&user).Error; err != nil {
		c.JSON(http.StatusUnauthorized, gin.H{"error": "user not found"}) // finding: user-enumeration
		return
	}
	if user.PasswordHash != hashPassword(password) {
		log.Printf("failed login: %q / %q", email, password) // finding: sensitive-log
		c.JSON(http.StatusUnauthorized, gin.H{"error": "wrong password"})
		return
	}
	claims := jwt.RegisteredClaims{Subject: fmt.Sprint(user.ID)}
	token, _ := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString(signingKey)
	c.SetCookie("token", token, 3600, "/", "", false, false) // finding: insecure-cookie, script-readable-cookie
}

func (s *Server) ForgotPassword(c *gin.Context) {
	token := fmt.Sprintf("%016x", rand.Int63()) // finding: weak-random
	s.DB.Model(&User{}).Where("email = ?", c.PostForm("email")).Update("reset_token", token)
	c.Status(http.StatusAccepted)
}

func (s *Server) Me(c *gin.Context) {
	c.JSON(http.StatusOK, caller(c)) // finding: sensitive-response
}

func (s *Server) EditProfile(c *gin.Context) {
	var changes map[string]any
	if c.BindJSON(&changes) != nil {
		return
	}
	s.DB.Model(caller(c)).Updates(changes) // finding: mass-assignment
}
