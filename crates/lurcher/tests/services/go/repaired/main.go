package main

import (
	"log"
	"os"
	"time"

	"github.com/99designs/gqlgen/graphql/handler"
	"github.com/99designs/gqlgen/graphql/handler/extension"
	"github.com/99designs/gqlgen/graphql/handler/transport"
	"github.com/gin-contrib/cors"
	"github.com/gin-contrib/secure"
	"github.com/gin-gonic/gin"
	"github.com/ulule/limiter/v3"
	limit "github.com/ulule/limiter/v3/drivers/middleware/gin"
	"github.com/ulule/limiter/v3/drivers/store/memory"
	"gorm.io/driver/postgres"
	"gorm.io/gorm"

	"example.com/allotments/api"
	"example.com/allotments/graph" // written by `go generate`
)

func main() {
	db, err := gorm.Open(postgres.Open(os.Getenv("DATABASE_URL")))
	if err != nil {
		log.Fatal(err)
	}
	s := &api.Server{DB: db}

	gin.SetMode(gin.ReleaseMode)
	r := gin.Default()
	r.LoadHTMLGlob("templates/*")
	r.Use(secure.New(secure.Config{FrameDeny: true, ContentTypeNosniff: true}))
	r.Use(cors.New(cors.Config{
		AllowOrigins:     []string{"https://allotments.example"},
		AllowCredentials: true,
	}))

	r.POST("/register", s.Register)
	attempts := limiter.New(memory.NewStore(), limiter.Rate{Period: time.Minute, Limit: 5})
	r.POST("/login", limit.NewMiddleware(attempts), s.Login)
	r.POST("/forgot-password", s.ForgotPassword)
	r.GET("/council/plots", api.CouncilKey, s.CountPlots)

	members := r.Group("/", s.SignedIn)
	members.GET("/me", s.Me)
	members.PUT("/me", s.EditProfile)
	members.GET("/plots", s.MyPlots)
	members.POST("/plots", s.ClaimPlot)
	members.DELETE("/plots/:id", s.GiveUpPlot)
	members.POST("/photos", s.UploadPhoto)

	admin := r.Group("/admin", s.SignedIn, api.CommitteeOnly)
	admin.GET("/users", s.ListUsers)
	admin.DELETE("/users/:id", s.RemoveUser)
	admin.DELETE("/plots", s.ClearPlots)
	admin.GET("/plots", s.AllPlots)

	crops := handler.New(graph.NewExecutableSchema(graph.Config{}))
	crops.AddTransport(transport.POST{})
	crops.Use(extension.FixedComplexityLimit(200))
	r.POST("/graphql", gin.WrapH(crops))

	log.Fatal(r.Run())
}
