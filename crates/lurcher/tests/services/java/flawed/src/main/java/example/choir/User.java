package example.choir;

import jakarta.persistence.*;

@Entity
@Table(name = "users")
public class User {
    @Id @GeneratedValue public Long id;
    public String email;
    public String name;
    public String role = "SINGER";
    public String passwordHash;
    public String resetToken;
}
