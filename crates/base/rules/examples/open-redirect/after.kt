import org.springframework.stereotype.Controller
import org.springframework.web.bind.annotation.GetMapping
import org.springframework.web.bind.annotation.RequestParam

@Controller
class Navigation {
    @GetMapping("/continue")
    fun proceed(@RequestParam next: String): String =
        if (next in setOf("/basket", "/orders")) "redirect:$next" else "redirect:/"
}
