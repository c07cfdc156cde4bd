import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.expression.spel.support.SimpleEvaluationContext;
import org.springframework.web.bind.annotation.*;

@RestController
class Shipping {
    @GetMapping("/shipping")
    Boolean isFree(@RequestParam String country) {
        var context = SimpleEvaluationContext.forReadOnlyDataBinding().build();
        context.setVariable("country", country);
        return new SpelExpressionParser().parseExpression("#country == 'NL'").getValue(context, Boolean.class);
    }
}
