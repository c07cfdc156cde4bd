package example.moorings

import io.github.bucket4j.Bucket
import jakarta.servlet.http.HttpServletRequest
import java.security.Principal
import java.time.Duration
import java.util.UUID
import org.slf4j.LoggerFactory
import org.springframework.http.HttpStatus
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken
import org.springframework.security.core.authority.SimpleGrantedAuthority
import org.springframework.security.core.context.SecurityContextImpl
import org.springframework.security.crypto.bcrypt.BCryptPasswordEncoder
import org.springframework.web.bind.annotation.*
import org.springframework.web.server.ResponseStatusException

data class Credentials(val email: String, val password: String)

data class Profile(val name: String)

fun refuse(reason: String): Nothing = throw ResponseStatusException(HttpStatus.UNAUTHORIZED, reason)

@RestController
class Accounts(private val users: Users) {
    private val log = LoggerFactory.getLogger(javaClass)
    private val encoder = BCryptPasswordEncoder()
    private val attempts = Bucket.builder().addLimit { it.capacity(30).refillGreedy(30, Duration.ofMinutes(1)) }.build()

    @PostMapping("/account/register")
    fun register(@RequestBody form: Credentials) {
        log.info("Registering a skipper")
        users.save(User(form.email, encoder.encode(form.password)))
    }

    @PostMapping("/account/login")
    fun login(@RequestBody form: Credentials, request: HttpServletRequest) {
        if (!attempts.tryConsume(1)) throw ResponseStatusException(HttpStatus.TOO_MANY_REQUESTS)
        val user = users.findByEmail(form.email)?.takeIf { encoder.matches(form.password, it.password) }
            ?: refuse("Wrong email or password")
        val roles = listOf(SimpleGrantedAuthority("ROLE_${user.role}"))
        val context = SecurityContextImpl(UsernamePasswordAuthenticationToken(user.email, null, roles))
        request.session.setAttribute("SPRING_SECURITY_CONTEXT", context)
        request.changeSessionId()
    }

    @PostMapping("/account/forgot-password")
    fun forgotPassword(@RequestParam email: String) {
        val user = users.findByEmail(email) ?: return
        user.resetToken = UUID.randomUUID().toString()
        users.save(user)
    }

    @GetMapping("/me")
    fun me(caller: Principal) = users.findByEmail(caller.name)?.let { Profile(it.name) }

    @PutMapping("/me")
    fun edit(@RequestBody profile: Profile, caller: Principal) {
        val user = users.findByEmail(caller.name) ?: return
        user.name = profile.name
        users.save(user)
    }
}
