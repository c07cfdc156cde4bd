spring:
  datasource:
    url: jdbc:postgresql://db.choir.internal/choir
    password: ${DATABASE_PASSWORD}
  h2.console.settings:
    web-allow-others: false
  graphql.schema.introspection:
    enabled: false
server.servlet.session.cookie:
  secure: true
  http-only: true
management.endpoints.web.exposure:
  include: health
---
spring.config.activate.on-profile: dev
management.endpoints.web.exposure.include: "*"
