import javax.naming.NamingException;
import javax.naming.directory.*;
import org.springframework.web.bind.annotation.*;

@RestController
class People {
    @GetMapping("/people")
    boolean exists(@RequestParam String name) throws NamingException {
        DirContext directory = new InitialDirContext();
        return directory.search("ou=people", "(cn={0})", new Object[] {name}, new SearchControls()).hasMore();
    }
}
