package example.moorings

import org.springframework.web.bind.annotation.*

@RestController
@RequestMapping("/admin")
class Admin(private val users: Users, private val boats: Boats) {
    @GetMapping("/users")
    fun names() = users.findAll().map { it.name }

    @DeleteMapping("/users/{id}")
    fun removeUser(@PathVariable id: Long) = users.deleteById(id)

    @DeleteMapping("/boats")
    fun endSeason() = boats.deleteAll()

    @GetMapping("/boats")
    fun fleet(): List<Boat> = boats.findAll()
}
