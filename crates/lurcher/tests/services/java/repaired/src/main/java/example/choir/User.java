package example.choir;

import com.fasterxml.jackson.annotation.JsonIgnore;
import jakarta.persistence.*;

@Entity
@Table(name = "users")
public class User {
    @Id @GeneratedValue public Long id;
    public String email;
    public String name;
    public String role = "SINGER";
    @JsonIgnore public String passwordHash;
    @JsonIgnore public String resetToken;
}
