package example.choir;

import com.auth0.jwt.JWT;
import com.auth0.jwt.algorithms.Algorithm;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.graphql.data.method.annotation.QueryMapping;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.*;

@RestController
class VenueController {
    private final Algorithm signer = Algorithm.HMAC256("tenors-and-altos"); // finding: hardcoded-secret
    @Value("${venue.api-key}") private String venueKey;

    @PostMapping("/venue/passes")
    ResponseEntity<String> issuePass(@RequestHeader("X-Api-Key") String key) {
        if (!venueKey.equals(key)) { // finding: timing-comparison
            return ResponseEntity.status(401).build();
        }
        return ResponseEntity.ok(JWT.create().withClaim("backstage", true).sign(signer));
    }

    @GetMapping("/venue/door")
    boolean admits(@RequestParam String token) {
        return JWT.decode(token).getClaim("backstage").asBoolean(); // finding: unverified-jwt
    }

    @QueryMapping // finding: graphql-unbounded-depth
    String nextConcert() {
        return "Spring Requiem";
    }
}
