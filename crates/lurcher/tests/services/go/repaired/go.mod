module example.com/allotments

go 1.23

require (
	github.com/99designs/gqlgen v0.17.63
	github.com/gin-contrib/cors v1.7.3
	github.com/gin-contrib/secure v1.1.1
	github.com/gin-gonic/gin v1.10.0
	github.com/golang-jwt/jwt/v5 v5.2.2
	github.com/google/uuid v1.6.0
	github.com/ulule/limiter/v3 v3.11.2
	golang.org/x/crypto v0.32.0
	gorm.io/driver/postgres v1.5.11
	gorm.io/gorm v1.25.12
)
