spring:
  datasource:
    url: jdbc:postgresql://db.moorings.internal/moorings?user=harbour&password=g7Xp2Ks9Dw4Nq6Bz # finding: hardcoded-secret
  h2:
    console:
      settings:
        web-allow-others: true # finding: debug-mode
  graphql:
    graphiql:
      enabled: true # finding: graphql-introspection
