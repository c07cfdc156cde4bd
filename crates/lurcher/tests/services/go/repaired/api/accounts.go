package api

import (
	"fmt"
	"log"
	"net/http"

	"github.com/gin-gonic/gin"
	"github.com/golang-jwt/jwt/v5"
	"github.com/google/uuid"
	"golang.org/x/crypto/bcrypt"
)

func (s *Server) Register(c *gin.Context) {
	hash, err := bcrypt.GenerateFromPassword([]byte(c.PostForm("password")), bcrypt.DefaultCost)
	if err != nil {
		c.Status(http.StatusBadRequest)
		return
	}
	s.DB.Create(&User{Email: c.PostForm("email"), PasswordHash: string(hash)})
	c.Status(http.StatusCreated)
}

func (s *Server) Login(c *gin.Context) {
	email, password := c.PostForm("email"), c.PostForm("password")
	var user User
	err := s.DB.Where("email = ?", email).First(&user).Error
	if err != nil || bcrypt.CompareHashAndPassword([]byte(user.PasswordHash), []byte(password)) != nil {
		log.Printf("failed login from %s", c.RemoteIP())
		c.JSON(http.StatusUnauthorized, gin.H{"error": "wrong email or password"})
		return
	}
	claims := jwt.RegisteredClaims{Subject: fmt.Sprint(user.ID)}
	token, _ := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString(signingKey)
	c.SetSameSite(http.SameSiteStrictMode)
	c.SetCookie("token", token, 3600, "/", "", true, true)
}

func (s *Server) ForgotPassword(c *gin.Context) {
	token := uuid.NewString()
	s.DB.Model(&User{}).Where("email = ?", c.PostForm("email")).Update("reset_token", token)
	c.Status(http.StatusAccepted)
}

func (s *Server) Me(c *gin.Context) {
	c.JSON(http.StatusOK, caller(c))
}

func (s *Server) EditProfile(c *gin.Context) {
	var changes struct{ Name string }
	if c.BindJSON(&changes) != nil {
		return
	}
	s.DB.Model(caller(c)).Update("name", changes.Name)
}
