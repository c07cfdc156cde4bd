package example.moorings

import com.samskivert.mustache.Mustache
import java.io.File
import java.io.IOException
import java.security.Principal
import java.util.UUID
import org.springframework.http.MediaType
import org.springframework.http.ResponseEntity
import org.springframework.web.bind.annotation.*
import org.springframework.web.multipart.MultipartFile

@RestController
@RequestMapping("/boats")
class BoatController(private val boats: Boats) {
    private val templates = Mustache.compiler().escapeHTML(false) // finding: autoescape-off

    @PostMapping
    fun add(@RequestParam name: String, caller: Principal) = boats.save(Boat(caller.name, name)).id

    @GetMapping(produces = [MediaType.TEXT_HTML_VALUE])
    fun list(caller: Principal): String {
        val heading = templates.compile("<h1>Berths for {{year}}</h1>").execute(mapOf("year" to 2025))
        return heading + boats.findByOwner(caller.name).joinToString("") { "<p>${it.name}</p>" } // finding: xss
    }

    @DeleteMapping("/{id}")
    fun remove(@PathVariable id: Long) = boats.deleteById(id) // finding: idor

    @PostMapping("/insurance")
    fun uploadInsurance(@RequestParam policy: MultipartFile): ResponseEntity<String> {
        val extension = File(policy.originalFilename.orEmpty()).extension
        return try { // finding: error-exposure
            policy.transferTo(File("/srv/public", "${UUID.randomUUID()}.$extension")) // finding: unrestricted-upload
            ResponseEntity.ok("Saved")
        } catch (e: IOException) {
            ResponseEntity.internalServerError().body(e.stackTraceToString())
        }
    }
}
