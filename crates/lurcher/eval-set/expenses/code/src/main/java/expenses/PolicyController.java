package expenses;

import org.springframework.stereotype.Controller;
import org.springframework.ui.Model;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.util.HtmlUtils;

@Controller
public class PolicyController {
    @GetMapping("/policy/rates")
    public String rates(@RequestParam String country, Model model) {
        String heading = HtmlUtils.htmlEscape("Travel & subsistence in ");
        model.addAttribute("heading", heading + "<em>" + HtmlUtils.htmlEscape(country) + "</em>");
        return "rates";
    }
}
