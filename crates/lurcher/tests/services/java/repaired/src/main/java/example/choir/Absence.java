package example.choir;

import jakarta.persistence.*;

@Entity
public class Absence {
    @Id @GeneratedValue public Long id;
    public String owner;
    public String reason;
}
