package example.moorings

import io.jsonwebtoken.Jwts
import io.jsonwebtoken.security.Keys
import jakarta.servlet.http.Cookie
import jakarta.servlet.http.HttpServletResponse
import org.springframework.beans.factory.annotation.Value
import org.springframework.graphql.data.method.annotation.QueryMapping
import org.springframework.web.bind.annotation.*

@RestController
class Gate(@Value("\${gate.api-key}") private val gateKey: String) {
    private val signingKey = Keys.hmacShaKeyFor("high-tide-at-the-north-pontoon-77".toByteArray()) // finding: hardcoded-secret

    @PostMapping("/gate/passes")
    fun issuePass(@RequestHeader("X-Api-Key") key: String, response: HttpServletResponse) {
        if (key != gateKey) refuse("Unknown gate") // finding: timing-comparison
        val token = Jwts.builder().setAudience("pontoon").signWith(signingKey).compact()
        response.addCookie(Cookie("token", token)) // finding: insecure-cookie, script-readable-cookie
    }

    @GetMapping("/gate/open")
    fun opens(@CookieValue token: String): Boolean {
        val parser = Jwts.parserBuilder().setSigningKey(signingKey).build()
        return parser.parseClaimsJwt(token).body.audience == "pontoon" // finding: unverified-jwt
    }

    @QueryMapping // finding: graphql-unbounded-depth
    fun nextHighTide() = "14:32"
}
