package api

import (
	"net/http"
	"os"

	"github.com/gin-gonic/gin"
	"github.com/golang-jwt/jwt/v5"
	"gorm.io/gorm"
)

var signingKey = []byte("runner-beans-1987") // finding: hardcoded-secret

type Server struct{ DB *gorm.DB }

type User struct {
	ID           uint
	Email        string
	Name         string
	Role         string
	PasswordHash string
	ResetToken   string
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
	_, _, err := jwt.NewParser().ParseUnverified(raw, &claims) // finding: unverified-jwt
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
	if c.GetHeader("X-Api-Key") != os.Getenv("COUNCIL_API_KEY") { // finding: timing-comparison
		c.AbortWithStatus(http.StatusUnauthorized)
	}
}
