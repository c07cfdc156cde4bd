package bikeshare

import java.security.Principal
import java.time.Duration
import java.time.OffsetDateTime
import org.springframework.http.HttpStatus
import org.springframework.jdbc.core.JdbcTemplate
import org.springframework.transaction.annotation.Transactional
import org.springframework.web.bind.annotation.*
import org.springframework.web.server.ResponseStatusException

data class Ending(val at: OffsetDateTime)

@RestController
class Rides(private val jdbc: JdbcTemplate) {
    @PostMapping("/bikes/{bike}/rides")
    @Transactional
    fun start(@PathVariable bike: Long, caller: Principal) {
        val free = jdbc.queryForObject("SELECT free FROM bikes WHERE id = ? FOR UPDATE", Boolean::class.java, bike)
        if (free != true) throw ResponseStatusException(HttpStatus.CONFLICT)
        jdbc.update("UPDATE bikes SET free = false WHERE id = ?", bike)
        jdbc.update("INSERT INTO rides (user_id, bike_id, started) VALUES (?, ?, now())", caller.name, bike)
    }

    @PostMapping("/rides/{id}/end")
    @Transactional
    fun end(@PathVariable id: Long, @RequestBody ending: Ending, caller: Principal): Long {
        val open = "SELECT started FROM rides WHERE id = ? AND user_id = ? AND cents IS NULL FOR UPDATE"
        val started = jdbc.queryForObject(open, OffsetDateTime::class.java, id, caller.name)
        val cents = fareFor(Duration.between(started, OffsetDateTime.now()))
        jdbc.update("UPDATE rides SET cents = ?, phone_time = ? WHERE id = ?", cents, ending.at, id)
        jdbc.update("UPDATE bikes SET free = true WHERE id = (SELECT bike_id FROM rides WHERE id = ?)", id)
        return cents
    }

    @GetMapping("/rides/{id}/track")
    fun track(@PathVariable id: Long, caller: Principal): List<Map<String, Any?>> {
        val owned = jdbc.queryForList("SELECT id FROM rides WHERE user_id = ? AND id = ?", caller.name, id)
        if (owned.isEmpty()) throw ResponseStatusException(HttpStatus.NOT_FOUND)
        return jdbc.queryForList("SELECT at, latitude, longitude FROM positions WHERE ride_id = ?", id)
    }
}
