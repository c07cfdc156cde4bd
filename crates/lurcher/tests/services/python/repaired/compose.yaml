services:
  api:
    build: .
    ports: ["8000:8000"]
    environment:
      DATABASE_URL: postgresql+psycopg://kennel:${DATABASE_PASSWORD}@db.kennel.internal/kennel
      PARTNER_KEY: ${PARTNER_KEY}
      JWT_KEY: ${JWT_KEY}
