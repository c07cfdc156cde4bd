package example.moorings

import jakarta.persistence.Entity
import jakarta.persistence.GeneratedValue
import jakarta.persistence.Id
import org.springframework.data.jpa.repository.JpaRepository

@Entity(name = "users")
class User(
    var email: String,
    var password: String, // finding: plaintext-password
    var name: String = "",
    var role: String = "SKIPPER",
    var resetToken: String? = null,
    @Id @GeneratedValue var id: Long? = null,
)

@Entity
class Boat(var owner: String, var name: String, @Id @GeneratedValue var id: Long? = null)

interface Users : JpaRepository<User, Long> {
    fun findByEmail(email: String): User?
}

interface Boats : JpaRepository<Boat, Long> {
    fun findByOwner(owner: String): List<Boat>
}
