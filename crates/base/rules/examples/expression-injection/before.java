import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.web.bind.annotation.*;

@RestController
class Shipping {
    @GetMapping("/shipping")
    Boolean isFree(@RequestParam String country) {
        return new SpelExpressionParser().parseExpression("'" + country + "' == 'NL'").getValue(Boolean.class);
    }
}
