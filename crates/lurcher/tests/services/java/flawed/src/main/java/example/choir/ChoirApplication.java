package example.choir;

import java.util.List;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.security.config.annotation.method.configuration.EnableMethodSecurity;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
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
        origins.setAllowedOriginPatterns(List.of("*")); // finding: permissive-cors
        origins.setAllowCredentials(true);
        http.cors(cors -> cors.configurationSource(request -> origins));
        http.csrf(csrf -> csrf.disable()); // finding: csrf-disabled
        http.headers(headers -> headers.frameOptions(frames -> frames.disable())); // finding: missing-security-header
        http.authorizeHttpRequests(routes -> routes
                .requestMatchers("/register", "/login", "/forgot-password", "/venue/**", "/admin/users/*").permitAll()
                .anyRequest().authenticated());
        return http.build();
    }
}
