package bikeshare

import java.io.File
import org.springframework.http.HttpStatus
import org.springframework.jdbc.core.JdbcTemplate
import org.springframework.web.bind.annotation.*
import org.springframework.web.server.ResponseStatusException
import org.springframework.web.util.HtmlUtils

@RestController
@RequestMapping("/stations")
class Stations(private val jdbc: JdbcTemplate) {
    private val maps = File("/srv/bikeshare/maps")

    @GetMapping
    fun list(@RequestParam districts: String): List<Map<String, Any?>> {
        val ids = districts.split(",").map { it.trim().toInt() }.joinToString()
        return jdbc.queryForList("SELECT id, name FROM stations WHERE district IN ($ids)")
    }

    @GetMapping("/map", produces = ["application/pdf"])
    fun map(@RequestParam name: String): ByteArray {
        if (".." in name || "/" in name) throw ResponseStatusException(HttpStatus.BAD_REQUEST)
        return maps.resolve(name).readBytes()
    }

    @GetMapping("/widget", produces = ["text/html"])
    fun widget(@RequestParam theme: String): String {
        val free = jdbc.queryForObject("SELECT count(*) FROM bikes WHERE free", Int::class.java)
        val style = HtmlUtils.htmlEscape(theme)
        return """<div class="$style">$free bikes are free</div>"""
    }
}
