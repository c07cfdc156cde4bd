package example.choir;

import graphql.analysis.MaxQueryDepthInstrumentation;
import java.util.List;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.security.config.annotation.method.configuration.EnableMethodSecurity;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.crypto.bcrypt.BCryptPasswordEncoder;
import org.springframework.security.crypto.password.PasswordEncoder;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.web.cors.CorsConfiguration;

@SpringBootApplication
@EnableMethodSecurity
public class ChoirApplication {
    public static void main(String[] args) {
        SpringApplication.run(ChoirApplication.class, args);
    }

    @Bean
    SecurityFilterChain security(HttpSecurity http) throws Exception {
        var origins = new CorsConfiguration();
        origins.setAllowedOrigins(List.of("https://choir.example"));
        origins.setAllowCredentials(true);
        http.cors(cors -> cors.configurationSource(request -> origins));
        http.authorizeHttpRequests(routes -> routes
                .requestMatchers("/register", "/login", "/forgot-password", "/venue/**").permitAll()
                .requestMatchers("/admin/**").hasRole("CONDUCTOR")
                .anyRequest().authenticated());
        return http.build();
    }

    @Bean
    PasswordEncoder passwordEncoder() {
        return new BCryptPasswordEncoder();
    }

    @Bean
    MaxQueryDepthInstrumentation depthLimit() {
        return new MaxQueryDepthInstrumentation(6);
    }
}
