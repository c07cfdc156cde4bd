package example.choir;

import java.util.List;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.http.ResponseEntity;
import org.springframework.security.access.prepost.PreAuthorize;
import org.springframework.web.bind.annotation.*;

@RestController
@RequestMapping("/admin")
class AdminController {
    @Autowired private UserRepository users;
    @Autowired private AbsenceRepository absences;

    @GetMapping("/users")
    @PreAuthorize("hasRole('CONDUCTOR')")
    List<String> names() {
        return users.findAll().stream().map(user -> user.name).toList();
    }

    @DeleteMapping("/users/{id}")
    void removeUser(@PathVariable long id) {
        users.deleteById(id);
    }

    @DeleteMapping("/absences")
    void startTerm() {
        absences.deleteAll();
    }

    @GetMapping("/absences")
    ResponseEntity<List<Absence>> all() {
        return ResponseEntity.ok(absences.findAll());
    }
}
