package bikeshare

import java.io.InputStream
import java.util.Properties
import org.springframework.jdbc.core.JdbcTemplate
import org.springframework.security.access.prepost.PreAuthorize
import org.springframework.web.bind.annotation.*

@RestController
@RequestMapping("/workshop")
class Workshop(private val jdbc: JdbcTemplate) {
    @PostMapping("/bikes")
    @PreAuthorize("hasAuthority('SCOPE_workshop')")
    fun add(@RequestParam frame: String) {
        jdbc.update("INSERT INTO bikes (frame, free) VALUES (?, true)", frame)
    }

    @PutMapping("/bikes/{id}/frame")
    @PreAuthorize("hasAuthority('SCOPE_workshop')")
    fun replaceFrame(@PathVariable id: Long, @RequestParam frame: String) {
        jdbc.update("UPDATE bikes SET frame = ? WHERE id = ?", frame, id)
    }

    @DeleteMapping("/bikes/{id}")
    @PreAuthorize("hasAuthority('SCOPE_workshop')")
    fun retire(@PathVariable id: Long) {
        jdbc.update("DELETE FROM bikes WHERE id = ?", id)
    }

    @PostMapping("/diagnostics")
    fun needsCharging(body: InputStream): Boolean {
        val readings = Properties().apply { load(body) }
        return readings["battery"].toString().toInt() < 20
    }
}
