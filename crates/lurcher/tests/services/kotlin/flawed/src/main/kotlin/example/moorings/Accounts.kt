package example.moorings

import jakarta.servlet.http.HttpServletRequest
import java.security.Principal
import kotlin.random.Random
import org.slf4j.LoggerFactory
import org.springframework.http.HttpStatus
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken
import org.springframework.security.core.authority.SimpleGrantedAuthority
import org.springframework.security.core.context.SecurityContextImpl
import org.springframework.web.bind.annotation.*
import org.springframework.web.server.ResponseStatusException

data class Credentials(val email: String, val password: String)

fun refuse(reason: String): Nothing = throw ResponseStatusException(HttpStatus.UNAUTHORIZED, reason)

@RestController
class Accounts(private val users: Users) {
    private val log = LoggerFactory.getLogger(javaClass)

    @PostMapping("/account/register")
    fun register(@RequestBody form: Credentials) {
        log.info("Registering ${form.email} / ${form.password}") // finding: sensitive-log
        users.save(User(form.email, form.password))
    }

    @PostMapping("/account/login")
    fun login(@RequestBody form: Credentials, request: HttpServletRequest) { // finding: unlimited-login-attempts
        val user = users.findByEmail(form.email) ?: refuse("Unknown user") // finding: user-enumeration
        if (user.password != form.password) refuse("Wrong password")
        val roles = listOf(SimpleGrantedAuthority("ROLE_${user.role}"))
        val context = SecurityContextImpl(UsernamePasswordAuthenticationToken(user.email, null, roles))
        request.session.setAttribute("SPRING_SECURITY_CONTEXT", context) // finding: session-fixation
    }

    @PostMapping("/account/forgot-password")
    fun forgotPassword(@RequestParam email: String) {
        val user = users.findByEmail(email) ?: return
        user.resetToken = Random.nextInt(100_000, 999_999).toString() // finding: weak-random
        users.save(user)
    }

    @GetMapping("/me")
    fun me(caller: Principal) = users.findByEmail(caller.name) // finding: sensitive-response

    @PutMapping("/me")
    fun edit(@RequestBody user: User, caller: Principal) {
        user.id = users.findByEmail(caller.name)?.id
        users.save(user) // finding: mass-assignment
    }
}
