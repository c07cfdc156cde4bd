package api

import (
	"crypto/subtle"
	"net/http"
	"os"

	"github.com/gin-gonic/gin"
	"github.com/golang-jwt/jwt/v5"
	"gorm.io/gorm"
)

var signingKey = []byte(os.Getenv("JWT_KEY"))

type Server struct{ DB *gorm.DB }

type User struct {
	ID           uint
	Email        string
	Name         string
	Role         string
	PasswordHash string `json:"-"`
	ResetToken   string `json:"-"`
}

type Plot struct {
	ID     uint
	UserID uint
	Diary  string
}

func caller(c *gin.Context) *User { return c.MustGet("user").(*User) }

func (s *Server) SignedIn(c *gin.Context) {
	raw, _ := c.Cookie("token")
	var claims jwt.RegisteredClaims
	key := func(*jwt.Token) (any, error) { return signingKey, nil }
	_, err := jwt.ParseWithClaims(raw, &claims, key, jwt.WithValidMethods([]string{"HS256"}))
	var user User
	if err != nil || s.DB.First(&user, "id = ?", claims.Subject).Error != nil {
		c.AbortWithStatus(http.StatusUnauthorized)
		return
	}
	c.Set("user", &user)
}

func CommitteeOnly(c *gin.Context) {
	if caller(c).Role != "committee" {
		c.AbortWithStatus(http.StatusForbidden)
	}
}

func CouncilKey(c *gin.Context) {
	if subtle.ConstantTimeCompare([]byte(c.GetHeader("X-Api-Key")), []byte(os.Getenv("COUNCIL_API_KEY"))) != 1 {
		c.AbortWithStatus(http.StatusUnauthorized)
	}
}
