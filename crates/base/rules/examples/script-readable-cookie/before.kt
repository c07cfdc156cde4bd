import jakarta.servlet.http.Cookie
import jakarta.servlet.http.HttpServletResponse

fun setSession(response: HttpServletResponse, id: String) {
    val cookie = Cookie("session", id)
    cookie.setSecure(true)
    cookie.setHttpOnly(false)
    response.addCookie(cookie)
}
