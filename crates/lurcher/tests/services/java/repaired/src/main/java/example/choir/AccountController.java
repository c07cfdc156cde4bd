package example.choir;

import io.github.resilience4j.ratelimiter.annotation.RateLimiter;
import jakarta.servlet.http.HttpServletRequest;
import java.security.Principal;
import java.util.UUID;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.http.ResponseEntity;
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken;
import org.springframework.security.core.authority.AuthorityUtils;
import org.springframework.security.core.context.SecurityContextImpl;
import org.springframework.security.crypto.password.PasswordEncoder;
import org.springframework.web.bind.annotation.*;

@RestController
class AccountController {
    private static final Logger log = LoggerFactory.getLogger(AccountController.class);
    @Autowired private UserRepository users;
    @Autowired private PasswordEncoder encoder;

    record Credentials(String email, String password) {}

    record Profile(String name) {}

    @PostMapping("/register")
    void register(@RequestBody Credentials form) {
        var user = new User();
        user.email = form.email();
        user.passwordHash = encoder.encode(form.password());
        users.save(user);
    }

    @PostMapping("/login")
    @RateLimiter(name = "login")
    ResponseEntity<String> login(@RequestBody Credentials form, HttpServletRequest request) {
        User user = users.findByEmail(form.email()).orElse(null);
        if (user == null || !encoder.matches(form.password(), user.passwordHash)) {
            log.warn("Rejected a login");
            return ResponseEntity.status(401).body("Wrong email or password");
        }
        var roles = AuthorityUtils.createAuthorityList("ROLE_" + user.role);
        var context = new SecurityContextImpl(new UsernamePasswordAuthenticationToken(user.email, null, roles));
        request.getSession().setAttribute("SPRING_SECURITY_CONTEXT", context);
        request.changeSessionId();
        return ResponseEntity.noContent().build();
    }

    @PostMapping("/forgot-password")
    void forgotPassword(@RequestParam String email) {
        users.findByEmail(email).ifPresent(user -> {
            user.resetToken = UUID.randomUUID().toString();
            users.save(user);
        });
    }

    @GetMapping("/me")
    User me(Principal caller) {
        return users.findByEmail(caller.getName()).orElseThrow();
    }

    @PutMapping("/me")
    void edit(@RequestBody Profile profile, Principal caller) {
        User user = me(caller);
        user.name = profile.name();
        users.save(user);
    }
}
