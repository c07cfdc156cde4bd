package example.choir;

import jakarta.servlet.http.HttpServletRequest;
import java.security.Principal;
import java.util.Random;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.http.ResponseEntity;
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken;
import org.springframework.security.core.authority.AuthorityUtils;
import org.springframework.security.core.context.SecurityContextImpl;
import org.springframework.util.DigestUtils;
import org.springframework.web.bind.annotation.*;

@RestController
class AccountController {
    private static final Logger log = LoggerFactory.getLogger(AccountController.class);
    @Autowired private UserRepository users;

    record Credentials(String email, String password) {}

    private static String hash(String password) {
        return DigestUtils.md5DigestAsHex(password.getBytes()); // finding: weak-password-hash
    }

    @PostMapping("/register")
    void register(@RequestBody Credentials form) {
        var user = new User();
        user.email = form.email();
        user.passwordHash = hash(form.password());
        users.save(user);
    }

    @PostMapping("/login")
    ResponseEntity<String> login(@RequestBody Credentials form, HttpServletRequest request) { // finding: unlimited-login-attempts
        User user = users.findByEmail(form.email()).orElse(null);
        if (user == null) {
            return ResponseEntity.status(401).body("No such user"); // finding: user-enumeration
        }
        if (!user.passwordHash.equals(hash(form.password()))) {
            log.warn("Rejected password {}", form.password()); // finding: sensitive-log
            return ResponseEntity.status(401).body("Wrong password");
        }
        var roles = AuthorityUtils.createAuthorityList("ROLE_" + user.role);
        var context = new SecurityContextImpl(new UsernamePasswordAuthenticationToken(user.email, null, roles));
        request.getSession().setAttribute("SPRING_SECURITY_CONTEXT", context); // finding: session-fixation
        return ResponseEntity.noContent().build();
    }

    @PostMapping("/forgot-password")
    void forgotPassword(@RequestParam String email) {
        users.findByEmail(email).ifPresent(user -> {
            user.resetToken = Long.toHexString(new Random().nextLong()); // finding: weak-random
            users.save(user);
        });
    }

    @GetMapping("/me")
    User me(Principal caller) {
        return users.findByEmail(caller.getName()).orElseThrow(); // finding: sensitive-response
    }

    @PutMapping("/me")
    void edit(@RequestBody User user, Principal caller) {
        user.id = me(caller).id;
        users.save(user); // finding: mass-assignment
    }
}
