management:
  endpoints:
    web:
      exposure:
        include: health,env,heapdump # finding: exposed-actuator
