package expenses;

import java.security.Principal;
import org.springframework.http.HttpStatus;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.*;
import org.springframework.web.server.ResponseStatusException;

@RestController
@RequestMapping("/finance/claims")
public class FinanceController {
    private final Claims claims;
    private final Screening screening;

    FinanceController(Claims claims, Screening screening) {
        this.claims = claims;
        this.screening = screening;
    }

    @PostMapping("/{id}/approval")
    @Transactional
    public void approve(@PathVariable Long id, Principal caller) {
        Claim claim = claims.findForUpdateById(id).orElseThrow();
        if (claim.state != Claim.State.SUBMITTED) {
            throw new ResponseStatusException(HttpStatus.CONFLICT);
        }
        if (claim.owner.equals(caller.getName())) {
            throw new ResponseStatusException(HttpStatus.FORBIDDEN, "A colleague must approve this claim");
        }
        claim.state = Claim.State.APPROVED;
    }

    @PostMapping("/{id}/payment")
    @Transactional
    public void pay(@PathVariable Long id) {
        Claim claim = claims.findForUpdateById(id).orElseThrow();
        if (claim.state != Claim.State.APPROVED || screening.isBlocked(claim.owner)) {
            throw new ResponseStatusException(HttpStatus.CONFLICT);
        }
        claim.state = Claim.State.PAID;
    }
}
