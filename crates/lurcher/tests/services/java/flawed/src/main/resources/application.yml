spring:
  datasource:
    url: jdbc:postgresql://db.choir.internal/choir
    password: t5Hn2Wq9Xc4Vr7Lk # finding: hardcoded-secret
  h2.console.settings:
    web-allow-others: true # finding: debug-mode
  graphql.schema.introspection:
    enabled: true # finding: graphql-introspection
server.servlet.session.cookie:
  secure: false # finding: insecure-cookie
  http-only: false # finding: script-readable-cookie
management.endpoints.web.exposure:
  include: "*" # finding: exposed-actuator
---
spring.config.activate.on-profile: dev
management.endpoints.web.exposure.include: "*"
