package expenses;

import jakarta.persistence.EntityManager;
import java.io.IOException;
import java.io.InputStream;
import java.io.ObjectInputFilter;
import java.io.ObjectInputStream;
import java.security.Principal;
import java.util.List;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.*;
import org.springframework.web.server.ResponseStatusException;

@RestController
@RequestMapping("/claims")
public class ClaimController {
    public record Mileage(String purpose, int kilometres) {}

    private static final int CENTS_PER_KILOMETRE = 23;
    private static final int MOST_CENTS = 50_000;

    private final Claims claims;
    private final EntityManager entities;

    ClaimController(Claims claims, EntityManager entities) {
        this.claims = claims;
        this.entities = entities;
    }

    @PostMapping("/mileage")
    public Long submit(@RequestBody Mileage trip, Principal caller) {
        if (trip.kilometres() < 1 || trip.kilometres() > MOST_CENTS / CENTS_PER_KILOMETRE) {
            throw new ResponseStatusException(HttpStatus.BAD_REQUEST);
        }
        Claim claim = new Claim();
        claim.cents = (long) trip.kilometres() * CENTS_PER_KILOMETRE;
        claim.owner = caller.getName();
        claim.purpose = trip.purpose();
        return claims.save(claim).id;
    }

    @GetMapping("/{id}")
    public Claim show(@PathVariable Long id, Principal caller) {
        return claims.findById(id).filter(claim -> claim.owner.equals(caller.getName()))
            .orElseThrow(() -> new ResponseStatusException(HttpStatus.NOT_FOUND));
    }

    @GetMapping
    public List<Claim> search(@RequestParam String text, @RequestParam boolean newestFirst, Principal caller) {
        StringBuilder query = new StringBuilder("select c from Claim c where c.owner = :owner");
        query.append(" and locate(:text, c.purpose) > 0");
        query.append(" order by c.id ").append(newestFirst ? "desc" : "asc");
        return entities.createQuery(query.toString(), Claim.class)
            .setParameter("text", text)
            .setParameter("owner", caller.getName())
            .getResultList();
    }

    @PostMapping("/odometer")
    public int distance(InputStream body) throws IOException, ClassNotFoundException {
        try (ObjectInputStream in = new ObjectInputStream(body)) {
            in.setObjectInputFilter(ObjectInputFilter.Config.createFilter("maxarray=10000;maxdepth=1;!*"));
            int[] readings = (int[]) in.readObject();
            return readings[readings.length - 1] - readings[0];
        }
    }
}
