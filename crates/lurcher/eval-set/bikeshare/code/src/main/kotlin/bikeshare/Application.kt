package bikeshare

import org.springframework.boot.autoconfigure.SpringBootApplication
import org.springframework.boot.runApplication
import org.springframework.context.annotation.Bean
import org.springframework.security.config.Customizer
import org.springframework.security.config.annotation.method.configuration.EnableMethodSecurity
import org.springframework.security.config.annotation.web.builders.HttpSecurity
import org.springframework.security.web.SecurityFilterChain

@SpringBootApplication
@EnableMethodSecurity
class Application {
    @Bean
    fun filters(http: HttpSecurity): SecurityFilterChain = http
        .authorizeHttpRequests { it.requestMatchers("/stations/**").permitAll().anyRequest().authenticated() }
        .oauth2ResourceServer { it.jwt(Customizer.withDefaults()) }
        .build()
}

fun main(args: Array<String>) {
    runApplication<Application>(*args)
}
