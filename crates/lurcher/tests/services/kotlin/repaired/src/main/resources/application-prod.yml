management:
  endpoints:
    web:
      exposure:
        include: health
