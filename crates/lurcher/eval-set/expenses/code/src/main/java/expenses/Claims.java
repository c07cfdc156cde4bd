package expenses;

import jakarta.persistence.LockModeType;
import java.util.Optional;
import org.springframework.data.jpa.repository.JpaRepository;
import org.springframework.data.jpa.repository.Lock;

public interface Claims extends JpaRepository<Claim, Long> {
    Optional<Claim> findByIdAndOwner(Long id, String owner);

    @Lock(LockModeType.PESSIMISTIC_WRITE)
    Optional<Claim> findForUpdateById(Long id);
}
