plugins {
    kotlin("jvm") version "2.1.0"
    kotlin("plugin.spring") version "2.1.0"
    kotlin("plugin.jpa") version "2.1.0"
    id("org.springframework.boot") version "3.4.1"
    id("io.spring.dependency-management") version "1.1.7"
}

dependencies {
    for (starter in listOf("web", "security", "data-jpa", "graphql", "actuator")) {
        implementation("org.springframework.boot:spring-boot-starter-$starter")
    }
    implementation("io.jsonwebtoken:jjwt-api:0.11.5")
    implementation("com.samskivert:jmustache:1.16")
}
