package example.choir;

import java.util.List;
import java.util.Optional;
import org.springframework.data.jpa.repository.JpaRepository;

interface UserRepository extends JpaRepository<User, Long> {
    Optional<User> findByEmail(String email);
}

interface AbsenceRepository extends JpaRepository<Absence, Long> {
    List<Absence> findByOwner(String owner);
}
