import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.security.access.prepost.PreAuthorize;
import org.springframework.web.bind.annotation.*;

@RestController
class Administration {
    private final JdbcTemplate jdbc;

    Administration(JdbcTemplate jdbc) {
        this.jdbc = jdbc;
    }

    @PutMapping("/admin/tax-rate")
    @PreAuthorize("hasRole('ADMIN')")
    void setTaxRate(@RequestParam int percent) {
        jdbc.update("UPDATE settings SET tax_percent = ?", percent);
    }
}
