import org.slf4j.LoggerFactory
import org.springframework.web.bind.annotation.PostMapping
import org.springframework.web.bind.annotation.RequestParam
import org.springframework.web.bind.annotation.RestController

@RestController
class Passwords {
    private val log = LoggerFactory.getLogger(Passwords::class.java)

    @PostMapping("/passwords/strength")
    fun isLongEnough(@RequestParam password: String): Boolean {
        log.info("Checking the strength of {}", password)
        return password.length >= 12
    }
}
