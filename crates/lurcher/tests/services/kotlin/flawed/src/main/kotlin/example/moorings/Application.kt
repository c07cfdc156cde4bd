package example.moorings

import org.springframework.boot.autoconfigure.SpringBootApplication
import org.springframework.boot.runApplication
import org.springframework.context.annotation.Bean
import org.springframework.security.config.annotation.web.builders.HttpSecurity
import org.springframework.security.config.annotation.web.invoke
import org.springframework.security.web.SecurityFilterChain
import org.springframework.web.servlet.config.annotation.CorsRegistry
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer

@SpringBootApplication
class Application : WebMvcConfigurer {
    override fun addCorsMappings(registry: CorsRegistry) {
        registry.addMapping("/**").allowedOriginPatterns("*").allowCredentials(true) // finding: permissive-cors
    }

    @Bean
    fun security(http: HttpSecurity): SecurityFilterChain {
        http {
            csrf { disable() } // finding: csrf-disabled
            headers { frameOptions { disable() } } // finding: missing-security-header
            authorizeHttpRequests {
                authorize("/account/**", permitAll)
                authorize("/gate/**", permitAll)
                authorize("/admin/users", hasRole("HARBOURMASTER"))
                authorize("/admin/users/*", permitAll)
                authorize(anyRequest, authenticated)
            }
        }
        return http.build()
    }
}

fun main(args: Array<String>) {
    runApplication<Application>(*args)
}
