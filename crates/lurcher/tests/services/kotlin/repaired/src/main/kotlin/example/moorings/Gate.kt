package example.moorings

import io.jsonwebtoken.Jwts
import io.jsonwebtoken.security.Keys
import jakarta.servlet.http.Cookie
import jakarta.servlet.http.HttpServletResponse
import java.security.MessageDigest
import org.springframework.beans.factory.annotation.Value
import org.springframework.graphql.data.method.annotation.QueryMapping
import org.springframework.web.bind.annotation.*

@RestController
class Gate(@Value("\${gate.api-key}") private val gateKey: String) {
    private val signingKey = Keys.hmacShaKeyFor(System.getenv("PASS_KEY").toByteArray())

    @PostMapping("/gate/passes")
    fun issuePass(@RequestHeader("X-Api-Key") key: String, response: HttpServletResponse) {
        if (!MessageDigest.isEqual(key.toByteArray(), gateKey.toByteArray())) refuse("Unknown gate")
        val token = Jwts.builder().setAudience("pontoon").signWith(signingKey).compact()
        response.addCookie(Cookie("token", token).apply { secure = true; isHttpOnly = true })
    }

    @GetMapping("/gate/open")
    fun opens(@CookieValue token: String): Boolean {
        val parser = Jwts.parserBuilder().setSigningKey(signingKey).build()
        return parser.parseClaimsJws(token).body.audience == "pontoon"
    }

    @QueryMapping
    fun nextHighTide() = "14:32"
}
