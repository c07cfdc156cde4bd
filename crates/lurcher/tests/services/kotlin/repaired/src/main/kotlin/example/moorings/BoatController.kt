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
import org.springframework.web.util.HtmlUtils.htmlEscape

@RestController
@RequestMapping("/boats")
class BoatController(private val boats: Boats) {
    private val templates = Mustache.compiler()

    @PostMapping
    fun add(@RequestParam name: String, caller: Principal) = boats.save(Boat(caller.name, name)).id

    @GetMapping(produces = [MediaType.TEXT_HTML_VALUE])
    fun list(caller: Principal): String {
        val heading = templates.compile("<h1>Berths for {{year}}</h1>").execute(mapOf("year" to 2025))
        return heading + boats.findByOwner(caller.name).joinToString("") { "<p>${htmlEscape(it.name)}</p>" }
    }

    @DeleteMapping("/{id}")
    fun remove(@PathVariable id: Long, caller: Principal) {
        boats.findByIdAndOwner(id, caller.name)?.let(boats::delete)
    }

    @PostMapping("/insurance")
    fun uploadInsurance(@RequestParam policy: MultipartFile): ResponseEntity<String> {
        val extension = File(policy.originalFilename.orEmpty()).extension
        require(extension in setOf("pdf", "png")) { "Send a PDF or PNG" }
        return try {
            policy.transferTo(File("/srv/public", "${UUID.randomUUID()}.$extension"))
            ResponseEntity.ok("Saved")
        } catch (e: IOException) {
            ResponseEntity.internalServerError().body("Could not save the policy")
        }
    }
}
