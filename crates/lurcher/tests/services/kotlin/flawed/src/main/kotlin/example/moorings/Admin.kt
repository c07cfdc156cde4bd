package example.moorings

import org.springframework.web.bind.annotation.*

@RestController
@RequestMapping("/admin")
class Admin(private val users: Users, private val boats: Boats) {
    @GetMapping("/users")
    fun names() = users.findAll().map { it.name }

    @DeleteMapping("/users/{id}")
    fun removeUser(@PathVariable id: Long) = users.deleteById(id) // finding: missing-authentication

    @DeleteMapping("/boats")
    fun endSeason() = boats.deleteAll() // finding: missing-role-check

    @GetMapping("/boats")
    fun fleet(@RequestHeader("X-Role") role: String): List<Boat> {
        if (role != "HARBOURMASTER") refuse("Harbourmaster only") // finding: client-controlled-identity
        return boats.findAll()
    }
}
