package example.moorings

import graphql.analysis.MaxQueryDepthInstrumentation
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
        registry.addMapping("/**").allowedOrigins("https://moorings.example").allowCredentials(true)
    }

    @Bean
    fun security(http: HttpSecurity): SecurityFilterChain {
        http {
            authorizeHttpRequests {
                authorize("/account/**", permitAll)
                authorize("/gate/**", permitAll)
                authorize("/admin/**", hasRole("HARBOURMASTER"))
                authorize(anyRequest, authenticated)
            }
        }
        return http.build()
    }

    @Bean
    fun depthLimit() = MaxQueryDepthInstrumentation(6)
}

fun main(args: Array<String>) {
    runApplication<Application>(*args)
}
