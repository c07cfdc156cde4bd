services:
  api:
    build: .
    ports: ["8000:8000"]
    environment:
      DATABASE_URL: postgresql+psycopg://kennel:Vq7tLm2xRw9c@db.kennel.internal/kennel # finding: hardcoded-secret
      PARTNER_KEY: ${PARTNER_KEY}
