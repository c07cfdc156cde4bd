spring:
  datasource:
    url: ${DATABASE_URL}
  h2:
    console:
      settings:
        web-allow-others: false
  graphql:
    graphiql:
      enabled: false
    schema.introspection.enabled: false
