package expenses;

import jakarta.persistence.Entity;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.Id;

@Entity
public class Claim {
    public enum State { SUBMITTED, APPROVED, PAID }

    @Id @GeneratedValue public Long id;
    public String owner;
    public String purpose;
    public long cents;
    public State state = State.SUBMITTED;
}
