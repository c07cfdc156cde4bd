import jakarta.servlet.http.HttpServletRequest;
import javax.xml.parsers.DocumentBuilderFactory;
import org.springframework.web.bind.annotation.*;

@RestController
class Feeds {
    @PostMapping("/feeds/count")
    int count(HttpServletRequest request) throws Exception {
        var factory = DocumentBuilderFactory.newInstance();
        var feed = factory.newDocumentBuilder().parse(request.getInputStream());
        return feed.getElementsByTagName("item").getLength();
    }
}
